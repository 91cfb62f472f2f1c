// The functions that change the type or the shape of elements, or choose among them.
#include "ascendc/core.hpp"
#include "ascendc/library/functions.hpp"

namespace tiksim::ascendc::library {
namespace {

/// Quantises or dequantises, as the types of the tensors have it.
void scale_then_shift(Workbench& bench, const LibraryArgs& args) {
  Array x = bench.load(args.src, args.pitch);
  x = std::move(x) * bench.load_row(args.scale);
  if (args.shift) x = std::move(x) + bench.load_row(args.shift);
  bench.store(args.dst, args.dst_pitch, x);
}

template <bool kByRow>
void shift_then_scale(Workbench& bench, const LibraryArgs& args) {
  const auto load = [&](const Input& from) {
    return kByRow && from.tensor ? bench.load_column(from.tensor, true) : bench.load_row(from);
  };
  Array x = bench.load(args.src, args.pitch);
  if (args.shift) x = std::move(x) + load(args.shift);
  bench.store(args.dst, args.dst_pitch, std::move(x) * load(args.scale));
}

void copy_rows(Workbench& bench, const LibraryArgs& args) {
  bench.store(args.dst, args.dst_pitch, bench.load(args.src, args.pitch));
}

void repeat_column(Workbench& bench, const LibraryArgs& args) {
  bench.store(args.dst, args.dst_pitch, bench.load_column(args.src.tensor, true));
}

/// `src` where the mask is 0, and `scale` elsewhere.
void select_by_bytes(Workbench& bench, const LibraryArgs& args) {
  const Array if_zero = bench.load(args.src, args.pitch);
  const Array otherwise = bench.load(args.scale, args.pitch);
  bench.store(
      args.dst, args.dst_pitch,
      bench.where(bench.load(args.other, args.other_pitch), Compare::eq, 0, if_zero, otherwise));
}

void drop_by_bytes(Workbench& bench, const LibraryArgs& args) {
  Array x = bench.load(args.src, args.pitch) * args.alpha;
  bench.store(args.dst, args.dst_pitch, std::move(x) * bench.load(args.other, args.other_pitch));
}

void drop_by_bits(Workbench& bench, const LibraryArgs& args) {
  const Array x = bench.load(args.src, args.pitch) * args.alpha;
  const Operand bits =
      advanced(args.other.tensor, bench.piece().row * args.other_pitch + bench.piece().col / 8);
  bench.store(args.dst, args.dst_pitch, bench.where_bit(bits, x, bench.number(0)));
}

}  // namespace

Functions conversions() {
  using enum Function::Pieces;
  constexpr std::optional<DType> kAsGiven;
  return {{"AscendQuant", {columns, scale_then_shift, DType::f16, true}},
          {"AscendDequant", {rows, scale_then_shift}},
          {"AscendAntiQuant", {rows, shift_then_scale<false>, DType::f32, true}},
          {"AscendAntiQuant in f16", {rows, shift_then_scale<false>, DType::f16, true}},
          {"transposed AscendAntiQuant in f16",
           {aligned_rows, shift_then_scale<true>, DType::f16, true}},
          {"transposed AscendAntiQuant", {aligned_rows, shift_then_scale<true>, DType::f32, true}},
          {"copy of rows", {rows, copy_rows, kAsGiven, true}},
          {"copy of a column", {aligned_rows, repeat_column, kAsGiven, true}},
          {"Select", {parts_of_a_row, select_by_bytes, DType::f32, true}},
          {"DropOut", {parts_of_a_row, drop_by_bytes, DType::f32, true}},
          {"DropOut by bits", {parts_of_a_row, drop_by_bits, DType::f32, false, 8 * kBlockBytes}}};
}

}  // namespace tiksim::ascendc::library

namespace tiksim::ascendc {

void pad_rows(const LibraryArgs& args, Index left, Immediate value, const Work& work,
              const Call& at) {
  if (Core::of_kind(CoreKind::vector, at) == nullptr) return;
  const Index size = args.dst.element_bytes();
  const Index block = per_block(args.dst.dtype);
  const Mask row = Mask::total(args.dst_pitch);
  Operand offsets = library::require_space(work, 4 * args.dst_pitch, at).space;
  offsets.dtype = DType::i32;
  create_index(offsets, -left, args.dst_pitch, at);
  for (const auto& [op, scalar] :
       {std::pair<Op, Index>{Op::vmaxs, 0}, {Op::vmins, args.cols - 1}, {Op::vmuls, size}}) {
    pipe_barrier(Pipe::V, at);
    unary(op, offsets, offsets, scalar, {row}, at);
  }
  pipe_barrier(Pipe::V, at);
  for (Index i = 0; i < args.rows; ++i) {
    gather(advanced(args.dst, i * args.dst_pitch * size), args.src.tensor, offsets,
           {.mask = row, .base = i * args.pitch * size}, at);
  }
  for (Index first = 0; first < args.dst_pitch; first += block) {
    std::uint64_t lanes = 0;
    for (Index lane = 0; lane < block; ++lane) {
      if (first + lane < left || first + lane >= left + args.cols) lanes |= 1U << lane;
    }
    for (Index i = 0; lanes != 0 && i < args.rows; i += kMaxRepeat) {
      pipe_barrier(Pipe::V, at);
      duplicate(advanced(args.dst, (i * args.dst_pitch + first) * size), value,
                {{0, lanes}, std::min(kMaxRepeat, args.rows - i), 1, args.dst_pitch / block}, at);
    }
  }
  Core::current().run().registers() = {};
}

}  // namespace tiksim::ascendc
