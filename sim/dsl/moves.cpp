// Turns the calls that move data and drive the cube into instructions.
#include <fmt/format.h>

#include <utility>
#include "exec/core_run.hpp"
#include "tiksim/dsl/core.hpp"

namespace tiksim {
namespace {

/// Keeps a default stride from overflowing. Its own fields are checked before it is.
Index clamped(Index field) { return std::clamp<Index>(field, 0, 1 << 20); }

bool is_in(const Operand& operand, Buffer buffer) { return operand && operand.buffer() == buffer; }

/// Copies `count` elements from L1 to the cube's own table. The kernel has no place for a flag
/// between this copy and its user, so the two are ordered automatically.
template <Buffer Table>
Tensor<Table> stage(exec::CoreRun& run, const Operand& from, DType type, Index count, Source at) {
  const Index blocks = ceil_div(count, per_block(from.dtype));
  const Shape shape{blocks * per_block(from.dtype)};
  Tensor<Table> table(run, run.allocate({Table, type, from.tensor->name, shape}, at));
  const int manual = std::exchange(run.modes().manual, 0);
  run.issue(isa::DataMove{table, from, {.burst = blocks}}, at);
  run.modes().manual = manual;
  return table;
}

bool can_stage(const Operand& from, Buffer table, Index count, const Chip& chip) {
  return is_in(from, Buffer::L1) && chip.has_path(Buffer::L1, table) && count > 0 && count < 4096;
}

}  // namespace

void Core::data_move(const Operand& dst, const Operand& src, const DataMoveArgs& args, Source at) {
  run_.issue(isa::DataMove{dst, src, args, run_.modes().atomic}, at);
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
  run_.issue(isa::DataMovePad{dst, src, args, run_.modes().atomic}, at);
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

void Core::set_atomic_add(Atomic mode, Source at) {
  if (mode != Atomic::off && !chip().adds_atomically(isa::atomic_dtype(mode))) {
    std::vector<std::string_view> known;
    for (const DType type : chip().atomic_dtypes) known.push_back(name_of(type));
    return run_.reject(
        Kind::unsupported,
        fmt::format("set_atomic_add: {} cannot add {} atomically; it can add {}", chip().name,
                    name_of(isa::atomic_dtype(mode)),
                    known.empty() ? "nothing" : fmt::to_string(fmt::join(known, ", "))),
        at);
  }
  run_.modes().atomic = mode;
}

void Core::load2d(const Operand& dst, const Operand& src, const Load2dArgs& args, Source at) {
  run_.issue(isa::Load2d{dst, src, args}, at);
}

void Core::load2d_transpose(const Operand& dst, L1<> src, const Load2dTransposeArgs& args,
                            Source at) {
  const Index dense_gap = size_of(src.dtype()) == 2 ? 0 : 1;
  run_.issue(isa::Load2dTranspose{dst, src, args.index, args.repeat, args.src_stride,
                                  args.dst_gap.value_or(dense_gap), args.dst_frac_gap},
             at);
}

void Core::load3d(const Operand& dst, L1<> src, const Load3dArgs& args, Source at) {
  run_.issue(isa::Load3d{dst, src, args}, at);
}

void Core::load3dv2(const Operand& dst, L1<> /*src*/, Source at) {
  run_.reject(Kind::unsupported,
              "load3dv2 is not modelled. Use load3d on unified cores, or load2d on rows that the "
              "kernel has gathered",
              at);
  run_.mark_valid(dst);
}

void Core::mmad(L0C<> dst, L0A<> a, L0B<> b, const MmadArgs& args, Source at) {
  isa::Mmad mmad{dst, a, b, args};
  Tensor<Buffer::BT> bias;
  if (can_stage(args.bias_tensor, Buffer::BT, args.n, chip())) {
    bias = stage<Buffer::BT>(run_, args.bias_tensor, dst.dtype(), args.n, at);
    mmad.args.bias_tensor = bias;
  }
  run_.issue(mmad, at);
}

void Core::fixpipe(const Operand& dst, L0C<> src, const FixpipeArgs& args, Source at) {
  const Index rows = round_up(clamped(args.m_size), kFractalRows);
  const Index group_blocks =
      rows * isa::fixpipe_group_width(args, dst.dtype) * dst.element_bytes() / kBlockBytes;
  isa::Fixpipe fix{
      dst,
      src,
      args,
      args.src_stride.value_or(rows),
      args.dst_stride.value_or(args.layout == FixLayout::nd ? args.n_size : group_blocks),
      run_.modes().atomic};
  Tensor<Buffer::FB> words;
  if (can_stage(args.quant_tensor, Buffer::FB, args.n_size, chip())) {
    words = stage<Buffer::FB>(run_, args.quant_tensor, args.quant_tensor.dtype, args.n_size, at);
    fix.args.quant_tensor = words;
  }
  run_.issue(fix, at);
}

}  // namespace tiksim
