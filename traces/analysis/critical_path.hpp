// The chain of instructions that sets a run's time.
#pragma once

#include "store/trace.hpp"

namespace tiksim::trace {

/// The cycles [begin, end) of the chain.
struct PathStep {
  Index begin = 0;
  Index end = 0;
  /// Why what follows could not come sooner. `task_start` is the cost of starting a task or a
  /// block, and has no instruction; `block_start` is the last work of a block.
  Cause cause = Cause::task_start;
  Index instruction = -1;
  const Form* form = nullptr;
  const Block* block = nullptr;
  Pipe pipe = Pipe::S;

  Index cycles() const { return end - begin; }
};

/// In the order of time, from cycle 0 to the run's last with no gap. Needs a whole trace.
std::vector<PathStep> critical_path(const Trace& trace);

/// A step's cause as views name it: "launch", "block_end", or as `name_of` does.
std::string_view path_name_of(Cause cause);

/// "the next instruction needs the same pipe"
std::string_view meaning_of(Cause cause);

/// The instruction whose work `waiter` waited for on another pipe or core, past any flags between.
std::optional<Instruction> producer_for(const Trace& trace, const Instruction& waiter);

}  // namespace tiksim::trace
