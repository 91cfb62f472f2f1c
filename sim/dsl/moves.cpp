// Turns the calls that move data and drive the cube into instructions.
#include "exec/registers.hpp"
#include "tiksim/dsl/core.hpp"

namespace tiksim {
namespace {

/// Keeps a default stride from overflowing. Its own fields are checked before it is.
Index clamped(Index field) { return std::clamp<Index>(field, 0, 1 << 20); }

bool is_in(const Operand& operand, Buffer buffer) { return operand && operand.buffer() == buffer; }

}  // namespace

void Core::data_move(const Operand& dst, const Operand& src, const DataMoveArgs& args, Source at) {
  exec::issue_copy(run_, isa::DataMove{dst, src, args}, at);
}

void Core::tensor_mov(const Operand& dst, const Operand& src, const TensorMovArgs& args,
                      Source at) {
  const bool plain =
      args.block_mode == BlockMode::matrix && !args.relu && !args.deqscale && !args.deq_tensor;
  if (plain && !is_in(dst, Buffer::L0C) && !is_in(src, Buffer::L0C)) {
    return data_move(dst, src, {0, args.nburst, args.burst_len, args.src_stride, args.dst_stride},
                     at);
  }
  run_.issue(isa::TensorMov{dst, src, args}, at);
}

void Core::data_move_pad(const Operand& dst, const Operand& src, const DataMovePadArgs& args,
                         Source at) {
  exec::issue_copy(run_, isa::DataMovePad{dst, src, args}, at);
}

void Core::data_move_nd2nz(L1<> dst, Gm<> src, const Nd2NzArgs& args, Source at) {
  const Index row_pitch = args.src_n_stride.value_or(args.nd_d);
  const Index group_pitch = args.dst_c0_stride.value_or(round_up(clamped(args.nd_n), kFractalRows));
  const Index several = args.nd_num > 1 ? 1 : 0;
  run_.issue(isa::Nd2Nz{.dst = dst,
                        .src = src,
                        .nd_num = args.nd_num,
                        .nd_n = args.nd_n,
                        .nd_d = args.nd_d,
                        .src_nd_stride = args.src_nd_stride.value_or(several * clamped(args.nd_n) *
                                                                     clamped(row_pitch)),
                        .src_n_stride = row_pitch,
                        .dst_c0_stride = group_pitch,
                        .dst_n_stride = args.dst_n_stride,
                        .dst_nd_stride = args.dst_nd_stride.value_or(
                            several * clamped(group_pitch) *
                            round_up(clamped(args.nd_d), per_block(dst.dtype())))},
             at);
}

void Core::fill(const Operand& dst, Immediate value, const FillArgs& args, Source at) {
  run_.issue(isa::Fill{dst, value, args.repeat}, at);
}

void Core::set_atomic_add(Atomic mode, Source at) { exec::set_atomic(run_, mode, at); }

void Core::set_atomic(AtomicOp op, Atomic mode, Source at) {
  exec::set_atomic(run_, {mode, op}, at);
}

void Core::load2d(const Operand& dst, const Operand& src, const Load2dArgs& args, Source at) {
  run_.issue(isa::Load2d{dst, src, args}, at);
}

void Core::load2d_transpose(const Operand& dst, L1<> src, const Load2dTransposeArgs& args,
                            Source at) {
  const Index dense_gap = isa::fractals_in_square(src.dtype()) - 1;
  run_.issue(isa::Load2dTranspose{dst, src, args.index, args.repeat, args.src_stride,
                                  args.dst_gap.value_or(dense_gap), args.dst_frac_gap},
             at);
}

void Core::load3d(const Operand& dst, L1<> src, const Load3dArgs& args, Source at) {
  run_.issue(isa::Load3d{dst, src, args}, at);
}

void Core::load3dv2(const Operand& dst, L1<> /*src*/, Source at) {
  run_.reject(Kind::unsupported, "load3dv2 needs its fields. Pass a Load3dv2Args", at);
  run_.mark_valid(dst);
}

void Core::load3dv2(const Operand& dst, L1<> src, const Load3dv2Args& args, Source at) {
  run_.issue(isa::Load3dv2{dst, src, args}, at);
}

void Core::mmad(L0C<> dst, L0A<> a, L0B<> b, const MmadArgs& args, Source at) {
  exec::issue_mmad(run_, {dst, a, b, args}, at);
}

void Core::fixpipe(const Operand& dst, L0C<> src, const FixpipeArgs& args, Source at) {
  const Index rows = round_up(clamped(args.m_size), kFractalRows);
  const Index group_blocks =
      rows * isa::fixpipe_group_width(args, dst.dtype) * dst.element_bytes() / kBlockBytes;
  const Index dense_stride = args.layout == FixLayout::nd ? args.n_size : group_blocks;
  exec::issue_fixpipe(
      run_,
      {dst, src, args, args.src_stride.value_or(rows), args.dst_stride.value_or(dense_stride)}, at);
}

}  // namespace tiksim
