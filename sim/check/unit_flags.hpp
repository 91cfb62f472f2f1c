// The unit flag: one bit for each tile of L0C. A flagged mmad waits until it is clear, and a
// flagged fixpipe until it is set. `release` then flips it.
#pragma once

#include <optional>
#include <vector>

#include "check/finding_log.hpp"
#include "check/leftovers.hpp"
#include "isa/footprint.hpp"
#include "isa/instruction.hpp"

namespace tiksim::check {

class UnitFlags {
 public:
  /// For an mmad or a fixpipe that uses the flag. Stops the run if it would wait for ever.
  void see(const isa::Instruction& instruction, const isa::Footprint& footprint, const Where& where,
           FindingLog& log);
  /// Adds the tiles that the block has used, and those that it leaves set.
  void describe(BlockState& state) const;

 private:
  std::vector<std::optional<Where>> released_by_;  // By tile: the mmad that set its bit.
  std::vector<std::optional<Where>> first_released_by_;
  Index released_ = 0;
};

}  // namespace tiksim::check
