// What one instruction asks of its pipe, before any contention.
#pragma once

#include "chip/figures.hpp"
#include "isa/footprint.hpp"
#include "isa/instruction.hpp"
#include "tiksim/memory/l2_cache.hpp"

namespace tiksim::timing {

/// The GM side of a transfer.
struct Transfer {
  Span span;
  double rate = 1;  ///< The most bytes a cycle that the core can move this way.
  Index min_cycles = 0;
  L2Cache::Kind kind = L2Cache::Kind::read;
  bool bypass = false;
  bool into_l1 = false;
  bool to_fractals = false;

  bool operator==(const Transfer&) const = default;
};

struct Cost {
  Index work = 0;       ///< Cycles until the pipe can start its next instruction.
  Index latency = 0;    ///< Further cycles until the result is there.
  Index conflicts = 0;  ///< The part of `work` that UB bank conflicts add.
  bool sets_mask = false;
  std::optional<Transfer> transfer = {};  ///< Its work is known only once it meets the other cores.
};

Cost cost_of(const isa::Instruction& instruction, const isa::Footprint& footprint,
             const ChipFigures& figures);

}  // namespace tiksim::timing
