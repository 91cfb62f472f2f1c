// Conflicts between the instructions of one core. One mechanism has two uses: an unordered conflict
// becomes a wait, or under manual synchronisation a race.
#pragma once

#include <set>
#include <vector>

#include "check/finding_log.hpp"
#include "check/ordering.hpp"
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
  Step awaited;
  bool by_tile;                        ///< Under the unit flag.
  const TensorInfo* reused = nullptr;  ///< An on-chip tensor that the awaited step still reads.
};

class Hazards {
 public:
  explicit Hazards(Ordering& ordering) : ordering_(ordering) {}

  /// Notes the conflicts of the current step in the on-chip buffers, and marks its accesses.
  void touch(const isa::Footprint& footprint);
  /// Notes a conflict, unless the earlier step is ordered already. True if it may be a race.
  bool meet(const Conflict& conflict);
  /// Turns the noted conflicts into waits and races.
  const std::vector<AutoWait>& settle(FindingLog& log);

  /// From one pipe to another: the dependences that cross a barrier on all pipes.
  const std::set<std::pair<Pipe, Pipe>>& across_barriers() const { return across_barriers_; }

 private:
  /// The last write, and each pipe's last read since; as step + 1, with 0 for none.
  struct Marks {
    Step write = 0;
    std::array<Step, 4> reads{};

    bool operator==(const Marks&) const = default;
  };

  void read(const isa::Access& access);
  void write(const isa::Access& access);

  Ordering& ordering_;
  PerBuffer<Shadow<Marks>> marks_;
  std::vector<Conflict> conflicts_;
  std::vector<AutoWait> waits_;
  std::set<std::pair<Pipe, Pipe>> across_barriers_;
};

}  // namespace tiksim::check
