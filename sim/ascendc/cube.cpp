// The cube's calls.
#include <fmt/format.h>

#include "ascendc/core.hpp"

namespace tiksim::ascendc {

namespace {

/// A LocalTensor that was never given memory has address 0, and these calls know its buffer.
Operand in_l0c(Core& core, const Operand& tensor, const Call& at) {
  return tensor ? tensor : core.operand_at(Buffer::L0C, tensor.offset, tensor.dtype, at);
}

}  // namespace

FixpipeRegisters& fixpipe_registers() { return Core::current().fixpipe; }

CubeRegisters& cube_registers() { return Core::current().cube; }

void load3dv2(const Operand& dst, const Operand& src, const Load3dv2Args& args, const Call& at) {
  if (Core* core = Core::of_kind(CoreKind::cube, at))
    core->issue(isa::Load3dv2{dst, src, args}, at);
}

void fill(const Operand& dst, Immediate value, Index repeat, Index blocks, Index gap,
          const Call& at) {
  Core* core = Core::of_kind(CoreKind::cube, at);
  if (core == nullptr) return;
  if (gap == 0) blocks *= std::exchange(repeat, 1);
  const Index unit = dst && dst.buffer() == Buffer::L1 ? kBlockBytes : kFractalBytes;
  for (Index i = 0; i < repeat; ++i)
    core->issue(isa::Fill{advanced(dst, i * (blocks + gap) * unit), value, blocks}, at);
}

void load2d(const Operand& dst, const Address& src, const Load2dArgs& args, const Call& at) {
  Core* core = Core::of_kind(CoreKind::cube, at);
  if (core != nullptr && args.repeat != 0)
    core->issue(isa::Load2d{dst, core->resolve(src, at), args}, at);
}

void load2d_transpose(const Operand& dst, const Operand& src, const Load2dTransposeArgs& args,
                      const Call& at) {
  Core* core = Core::of_kind(CoreKind::cube, at);
  if (core == nullptr || args.repeat == 0) return;
  core->issue(isa::Load2dTranspose{dst, src, args.index, args.repeat, args.src_stride,
                                   args.dst_gap.value_or(0), args.dst_frac_gap},
              at);
}

void mmad(const Operand& dst, const Operand& a, const Operand& b, MmadArgs args,
          bool from_bias_table, const Call& at) {
  Core* core = Core::of_kind(CoreKind::cube, at);
  if (core == nullptr) return;
  if (from_bias_table && !args.accumulate)
    note("the bias is not added, since cmatrixInitVal is true", at);
  if (from_bias_table && args.accumulate) {
    args.accumulate = false;
    if (!args.bias_tensor) args.bias_tensor = core->operand_at(Buffer::BT, 0, dst.dtype, at);
  } else {
    args.bias_tensor = {};
  }
  args.hf32 = core->cube.hf32 && a.dtype == DType::f32;
  args.hf32_ties_to_zero = core->cube.hf32_ties_to_zero;
  exec::issue_mmad(core->run(), {in_l0c(*core, dst, at), a, b, args}, place_of(at));
}

void fixpipe(const Address& dst, const Operand& src, FixpipeArgs args, Quantise quantise,
             const Call& at) {
  Core* core = Core::of_kind(CoreKind::cube, at);
  if (core == nullptr || args.nd_num == 0 || args.m_size == 0 || args.n_size == 0) return;
  const Operand target = core->resolve(dst, at);
  if ((quantise == Quantise::no) != (target.dtype == src.dtype)) {
    core->run().mark_valid(target);
    return core->reject(Kind::unsupported,
                        fmt::format("quantPre does not fit a copy from {} to {}. NoQuant keeps the "
                                    "type, and each other mode names its conversion",
                                    name_of(src.dtype), name_of(target.dtype)),
                        at);
  }
  if (quantise != Quantise::by_scalar) args.quant.reset();
  if (quantise != Quantise::by_tensor) args.quant_tensor = {};
  exec::issue_fixpipe(core->run(),
                      {target, in_l0c(*core, src, at), args, args.src_stride.value_or(0),
                       args.dst_stride.value_or(0)},
                      place_of(at));
}

}  // namespace tiksim::ascendc
