// Builds the instructions whose accesses depend on values in UB, by reading those values first.
#pragma once

#include "exec/core_run.hpp"

namespace tiksim::exec {

isa::Gather gather(CoreRun& core, const Operand& dst, Operand src, const Operand& offsets,
                   const GatherArgs& args);
isa::Gather gather(CoreRun& core, const Operand& dst, const Operand& src, const Operand& offsets,
                   const GatherBlocksArgs& args);
/// Without `bits`, it follows `keep`.
isa::Compress compress(CoreRun& core, const Operand& dst, const Operand& src, const Operand& bits,
                       Keep keep, const CompressArgs& args, Place at);
isa::Merge merge(CoreRun& core, const Operand& dst, const std::array<Operand, 4>& lists,
                 const MergeArgs& args, Place at);

}  // namespace tiksim::exec
