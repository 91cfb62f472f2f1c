// Conflicts between the instructions of one core. One mechanism has two uses: an unordered conflict
// becomes a wait, or under manual synchronisation a race.
#pragma once

#include <map>
#include <vector>

#include "check/finding_log.hpp"
#include "check/ordering.hpp"
#include "check/race.hpp"
#include "tiksim/memory/shadow.hpp"

namespace tiksim::check {

/// An earlier step that touches the bytes of an access, and may still be running.
struct Conflict {
  Step earlier;
  isa::Use earlier_use;
  const isa::Access* access;
  ByteRange bytes;
};

/// A wait that automatic synchronisation puts before the current step.
struct AutoWait {
  enum class How : std::uint8_t {
    edge,
    by_tile,  ///< Under the unit flag.
    barrier,  ///< The vendor's compiler inserts these two, so they take time to issue.
    flag,
  };

  Step awaited;
  How how;
  const TensorInfo* reused = nullptr;  ///< An on-chip tensor that the awaited step still reads.
};

class Hazards {
 public:
  Hazards(Ordering& ordering, const Flags& flags) : ordering_(ordering), flags_(flags) {}

  /// A new tensor takes over its bytes, so earlier accesses were to another.
  void declare(const Operand& tensor) {
    declared_at_[{tensor.buffer(), tensor.base}] = ordering_.issued();
  }
  /// Notes the conflicts of the current step in the on-chip buffers, and marks its accesses.
  void touch(const isa::Footprint& footprint);
  /// Notes a conflict, unless the earlier step is ordered already. True if it may be a race.
  bool meet(const Conflict& conflict);
  /// Turns the noted conflicts into waits and races.
  const std::vector<AutoWait>& settle(FindingLog& log);

  /// The dependences that cross a barrier on all pipes, as a step and the earlier one that it
  /// needs. Those that the order of a pipe implies are left out.
  const std::vector<std::pair<Step, Step>>& across_barriers() const { return across_barriers_; }

 private:
  /// The last write, and each pipe's last read since; as step + 1, with 0 for none.
  struct Marks {
    Step write = 0;
    std::array<Step, 4> reads{};

    /// Spelt out, since comparing the arrays would call memcmp.
    bool operator==(const Marks& other) const {
      return write == other.write && reads[0] == other.reads[0] && reads[1] == other.reads[1] &&
             reads[2] == other.reads[2] && reads[3] == other.reads[3];
    }
  };

  /// A read that is not in the shadow yet.
  struct Unmarked {
    Span span;
    Step mark;
    std::size_t slot;
  };

  bool is_plainly_automatic() const;
  /// Inserts what the vendor's compiler would. False if it leaves this conflict alone.
  bool order_as_compiler(const Conflict& conflict, FindingLog& log);
  Race race_of(const Conflict& conflict) const;
  bool defer_read(const isa::Access& access, Step mark, std::size_t slot);
  void meet_deferred_reads(const isa::Access& write);
  void mark_deferred(const Unmarked& read);
  void read(const isa::Access& access);
  void write(const isa::Access& access);
  /// `meet`, for a mark. Strided accesses find the same few steps in cell after cell.
  bool meet_once(Step mark, isa::Use use, const isa::Access& access, ByteRange bytes);

  Ordering& ordering_;
  const Flags& flags_;
  PerBuffer<Shadow<Marks>> marks_;
  std::array<std::uint64_t, 64> met_{};  ///< Pairs of a step and a mark that cannot race, hashed.
  std::vector<Unmarked> l1_reads_;
  std::map<std::pair<Buffer, Index>, Step> declared_at_;  // By address.
  std::vector<Conflict> conflicts_;
  std::vector<AutoWait> waits_;
  std::vector<std::pair<Step, Step>> across_barriers_;
  PerPipe<PerPipe<Step>> needed_below_;  // [later][earlier]: the bound of those dependences.
};

}  // namespace tiksim::check
