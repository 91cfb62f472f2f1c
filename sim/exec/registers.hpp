// Instructions that depend on a core's registers and hidden tables: the mask, the atomic mode, and
// the copies into BT and FB. That is the hardware's behaviour, so every front end comes through
// here. Strides that a call leaves out become dense.
#pragma once

#include "exec/core_run.hpp"

namespace tiksim::exec {

/// Sets the mask register, unless the call keeps it. `widest` is the type of the widest operand.
isa::VectorLoop loop_of(CoreRun& core, const Mask& mask, Index repeat, DType widest);

isa::Elementwise binary(CoreRun& core, Op op, const Operand& dst, const Operand& src0,
                        const Operand& src1, const BinaryArgs& args);
isa::Elementwise unary(CoreRun& core, Op op, const Operand& dst, const Operand& src,
                       Immediate scalar, const UnaryArgs& args);
isa::Elementwise duplicate(CoreRun& core, const Operand& dst, Immediate scalar,
                           const DupArgs& args);
isa::Convert convert(CoreRun& core, const Operand& dst, const Operand& src, const ConvArgs& args);
isa::Reduce reduce(CoreRun& core, Op op, const Operand& dst, const Operand& src,
                   const ReduceArgs& args, Place at);
isa::Comparison compare(CoreRun& core, Compare how, const Operand& dst, const Operand& src0,
                        const Operand& src1, const CmpArgs& args);
/// This one has no mask. With `scalar` it is a `vcmpvs`, and has no `src1`.
isa::Comparison compare(Compare how, const Operand& dst, const Operand& src0, const Operand& src1,
                        const CmpvArgs& args, std::optional<Immediate> scalar = {});
isa::Select select(CoreRun& core, const Operand& dst, const Operand& sel, const Operand& src0,
                   const Operand& src1, Immediate scalar, const BinaryArgs& args);

/// A mode that the chip lacks is a finding.
void set_atomic(CoreRun& core, isa::AtomicMode mode, Place at);

/// Issues a copy under the core's atomic mode.
template <class Copy>
void issue_copy(CoreRun& core, Copy copy, Place at) {
  copy.atomic = core.atomic_mode();
  core.issue(copy, at);
}

/// A bias in L1 is first copied to BT.
void issue_mmad(CoreRun& core, isa::Mmad mmad, Place at);
/// Quantisation words in L1 are first copied to FB.
void issue_fixpipe(CoreRun& core, isa::Fixpipe fix, Place at);

}  // namespace tiksim::exec
