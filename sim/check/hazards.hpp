// Conflicts between the instructions of one core. One mechanism has two uses: an unordered conflict
// becomes a wait, or under manual synchronisation a race.
#pragma once

#include <map>
#include <vector>

#include "check/cells.hpp"
#include "check/finding_log.hpp"
#include "check/race.hpp"

namespace tiksim::check {

/// An earlier step that touches the bytes of an access, and may still be running.
struct Conflict {
  StepMark earlier;
  isa::Use earlier_use;
  const isa::Access* access;
  ByteRange bytes = {};  ///< On chip they are found only for a report.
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
  const TensorInfo* reused = nullptr;  ///< An on-chip tensor that another pipe still reads.
};

class Hazards {
 public:
  Hazards(Ordering& ordering, const Flags& flags, Cells& cells)
      : ordering_(ordering), flags_(flags), cells_(cells) {}

  /// A new tensor takes over its bytes, so earlier accesses were to another.
  void declare(const Operand& tensor) {
    declared_at_[{tensor.buffer(), tensor.base}] = ordering_.issued();
  }
  /// Notes the conflicts of the current step in the on-chip buffers, and marks its reads.
  void touch(const Touches& touches);
  /// Notes a conflict, unless the earlier step is ordered already. True if it may be a race.
  bool meet(const Conflict& conflict);
  /// Turns the noted conflicts into waits and races, and then marks the step's writes.
  const std::vector<AutoWait>& settle(const Touches& touches, FindingLog& log);

  /// Adds the steps that a later one may still conflict with on chip.
  void list_marked(std::vector<Step>& steps) const;

  /// The dependences that cross a barrier on all pipes, as a step and the earlier one that it
  /// needs. Those that the order of a pipe implies are left out.
  const std::vector<std::pair<Step, Step>>& across_barriers() const { return across_barriers_; }

 private:
  void read(const Touches::Touch& touch);
  void write(const Touches::Touch& touch);
  void write_after_latest(const Touches::Touch& touch);
  /// `meet`, after a quick test that most marks pass.
  bool meet(StepMark earlier, isa::Use use, const isa::Access* access);
  void note_across_barrier(StepMark earlier);
  /// Orders the current step after the earlier one. False if only the kernel could have done so.
  bool resolve(const Conflict& conflict, FindingLog& log);
  /// Inserts what the vendor's compiler would. False if it leaves this conflict alone.
  bool order_as_compiler(const Conflict& conflict, FindingLog& log);
  Race race_of(Conflict conflict) const;
  void report(const Conflict& conflict, FindingLog& log) const;

  Ordering& ordering_;
  const Flags& flags_;
  Cells& cells_;
  StepMark current_;
  /// Each conflict of the current step becomes a plain wait, so only each pipe's latest matters.
  bool only_waits_ = false;
  std::map<std::pair<Buffer, Index>, Step> declared_at_;  // By address.
  std::vector<Conflict> conflicts_;
  std::vector<AutoWait> waits_;
  std::vector<std::pair<Step, Step>> across_barriers_;
  PerPipe<PerPipe<Step>> needed_below_;  // [later][earlier]: the bound of those dependences.
};

}  // namespace tiksim::check
