// What the timing model is told about a run.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/footprint.hpp"
#include "isa/instruction.hpp"
#include "tiksim/chip.hpp"

namespace tiksim::timing {

/// An instruction's place in its program, from 0.
using Step = std::uint32_t;

/// A meeting of cores, unique within a launch. It is complete when every step that signals it has
/// finished.
using SignalId = std::uint64_t;

/// The instructions that one core issues for one block, as compact records.
class Program {
 public:
  explicit Program(const Chip& chip);

  /// In the order of issue. `set_flag`, `cross_core_set` and barriers finish with the earlier work
  /// of their pipe (of all pipes, for `ALL` and `block_barrier`) without being told to.
  Step append(const isa::Instruction& instruction, const isa::Footprint& footprint, SiteId site);

  /// `waiter` starts after `awaited` has finished. Either may be the later step: a `wait_flag` may
  /// precede its `set_flag`.
  void add_wait(Step waiter, Step awaited);
  /// An mmad and a fixpipe that pass L0C between them tile by tile, under the unit flag.
  void add_handover(Step waiter, Step awaited);
  void add_signal(Step step, SignalId signal);
  /// `step` is on the scalar pipe. A `block_barrier` signals first and then awaits.
  void add_await(Step step, SignalId signal);

  /// No more steps follow.
  void close();
};

struct BlockProgram {
  Index block = 0;
  CoreId core;
  Program program;
};

struct Launch {
  Unit unit = Unit::vector;
  std::vector<BlockProgram> programs;  ///< In block order; cube, then vector cores, when mixed.
};

}  // namespace tiksim::timing
