#include "tiksim/tiles/copy.hpp"

#include <algorithm>
#include <stdexcept>

namespace tiksim::tiles {
namespace {

constexpr Index kMaxBursts = 4095;
constexpr Index kMaxField = 65535;
constexpr Index kMaxNd2NzField = 16384;

/// `count` runs of `length` elements, whose starts lie a pitch apart.
struct Runs {
  Index count;
  Index length;
  Index dst_pitch;
  Index src_pitch;
};

Operand advanced(Operand operand, Index elements) {
  operand.offset += elements * operand.element_bytes();
  return operand;
}

void move_runs(Core& core, const Operand& dst, const Operand& src, const Runs& runs) {
  if (runs.count == 1 || (runs.dst_pitch == runs.length && runs.src_pitch == runs.length)) {
    return copy_flat(core, dst, src, runs.count * runs.length);
  }
  const Index block = per_block(src.dtype);
  const Index dst_gap = (runs.dst_pitch - runs.length) / block;
  const Index src_gap = (runs.src_pitch - runs.length) / block;
  const Index at_once = std::max(dst_gap, src_gap) > kMaxField ? 1 : kMaxBursts;
  for (Index run = 0; run < runs.count; run += at_once) {
    const Index bursts = std::min(at_once, runs.count - run);
    core.data_move(advanced(dst, run * runs.dst_pitch), advanced(src, run * runs.src_pitch),
                   {.nburst = bursts,
                    .burst = runs.length / block,
                    .src_stride = bursts > 1 ? src_gap : 0,
                    .dst_stride = bursts > 1 ? dst_gap : 0});
  }
}

void copy_fractals(Core& core, const Matrix& dst, const Matrix& src) {
  const Index tall = ceil_div(src.lines, 16);
  const Index wide = ceil_div(src.length, src.group);
  const Index fractal = 16 * src.group;
  if (dst.in_columns() && src.in_columns()) {
    move_runs(core, dst.start, src.start, {wide, src.lines * src.group, dst.across, src.across});
  } else if (dst.across == fractal && src.across == fractal) {
    move_runs(core, dst.start, src.start, {tall, wide * fractal, dst.down, src.down});
  } else if (tall <= wide) {
    for (Index line = 0; line < src.lines; line += 16) {
      move_runs(core, dst.stored_at(line, 0), src.stored_at(line, 0),
                {wide, fractal, dst.across, src.across});
    }
  } else {
    for (Index element = 0; element < src.length; element += src.group) {
      move_runs(core, dst.stored_at(0, element), src.stored_at(0, element),
                {tall, fractal, dst.down, src.down});
    }
  }
}

void copy_rows(Core& core, const Matrix& dst, const Matrix& src) {
  const Index block = per_block(src.dtype());
  if (src.length % block == 0 && src.pitch % block == 0 && dst.pitch % block == 0) {
    return move_runs(core, dst.start, src.start, {src.lines, src.length, dst.pitch, src.pitch});
  }
  const Index size = size_of(src.dtype());
  const auto gap = [&](const Matrix& side) -> Index {
    if (src.lines == 1) return 0;
    if (side.buffer() == Buffer::GM) return (side.pitch - src.length) * size;
    return (side.pitch - src.length) / block;
  };
  for (Index line = 0; line < src.lines; line += kMaxBursts) {
    core.data_move_pad(dst.stored_at(line, 0), src.stored_at(line, 0),
                       {.nburst = std::min(kMaxBursts, src.lines - line),
                        .burst = src.length * size,
                        .dst_gap = gap(dst),
                        .src_gap = gap(src)});
  }
}

/// A transfer's pitch is a 16-bit count of elements. Fractals are 32 B wide whatever the type, so
/// narrow elements may travel as 32-bit words, which reach further. This is how many go together.
Index elements_per_word(const Matrix& src) {
  const Index together = std::max<Index>(1, 4 / src.start.element_bytes());
  const bool in_words = src.start.offset % 4 == 0 && src.length % together == 0;
  return src.pitch > kMaxField && in_words && !loads_row_by_row(src.dtype(), src.pitch) ? together
                                                                                        : 1;
}

void rows_to_fractals(Core& core, const Matrix& dst, const Matrix& src) {
  const Index word = elements_per_word(src);
  const auto row_of = [&](const Matrix& side, Index line) {
    Operand row = side.stored_at(line, 0);
    if (word > 1) row.dtype = DType::u32;
    return row;
  };
  const auto move = [&](Index line, Index strips, Index lines) {
    core.data_move_nd2nz(L1<>(row_of(dst, line)), Gm<>(row_of(src, line)),
                         {.nd_num = strips,
                          .nd_n = lines,
                          .nd_d = src.length / word,
                          .src_nd_stride = strips > 1 ? src.down / word : 0,
                          .src_n_stride = lines > 1 ? src.pitch / word : 0,
                          .dst_c0_stride = dst.across / dst.group,
                          .dst_nd_stride = strips > 1 ? dst.down / word : 0});
  };
  if (src.pitch / word > kMaxField) {
    for (Index line = 0; line < src.lines; ++line) move(line, 1, 1);
  } else if (dst.in_columns() && src.down == 16 * src.pitch) {
    move(0, 1, src.lines);
  } else {
    const Index whole = src.down <= kMaxField && dst.down <= kMaxNd2NzField ? src.lines / 16 : 0;
    if (whole > 0) move(0, whole, 16);
    for (Index line = 16 * whole; line < src.lines; line += 16) {
      move(line, 1, std::min<Index>(16, src.lines - line));
    }
  }
}

void drain_through_fix(Core& core, const Matrix& dst, const Matrix& sum,
                       const DrainOptions& options) {
  core.fixpipe(dst.start, L0C<>(sum.start),
               {.n_size = dst.fractal ? round_up(sum.length, dst.group) : sum.length,
                .m_size = sum.lines,
                .src_stride = sum.across / 16,
                .dst_stride = dst.fractal ? dst.across / per_block(dst.dtype()) : dst.pitch,
                .quant = options.quant,
                .relu = options.relu,
                .channel_split = dst.fractal && dst.group == 8,
                .unit_flag = options.unit_flag ? UnitFlag::release : UnitFlag::off,
                .layout = dst.fractal ? FixLayout::nz : FixLayout::nd});
}

void drain_to_ub(Core& core, const Matrix& dst, const Matrix& sum, bool relu) {
  const Index groups = ceil_div(sum.length, 16);
  const Index tiles = ceil_div(sum.lines, 16);
  const Index src_gap = sum.across / kTileElements - tiles;
  const Index dst_gap = (dst.across - tiles * kTileElements) / per_block(dst.dtype());
  if (dst.dtype() == sum.dtype() && !relu) {
    core.data_move(
        dst.start, sum.start,
        {.nburst = groups, .burst = tiles, .src_stride = src_gap, .dst_stride = dst_gap});
  } else {
    core.tensor_mov(dst.start, sum.start,
                    {.nburst = groups,
                     .burst_len = tiles,
                     .dst_stride = dst_gap,
                     .src_stride = src_gap,
                     .relu = relu});
  }
}

/// In blocks that fill half of the staging space, so that one is stored while the next is drained.
void drain_through_ub(Core& core, const Matrix& dst, const Matrix& sum, bool relu) {
  const Index room = kDrainBytes / 2 / size_of(dst.dtype());
  const Index rows = std::min(round_up(sum.lines, 16), room / 16);
  const Index cols = std::min(round_up(sum.length, 16), round_down(room / rows, 16));
  const bool single = rows >= sum.lines && cols >= sum.length;
  auto spaces = core.ring<Buffer::UB>(dst.dtype(), "drained", {rows * cols}, single ? 1 : 2);
  for (Index row = 0; row < sum.lines; row += rows) {
    for (Index col = 0; col < sum.length; col += cols) {
      const Matrix part = sum.block({row, rows}, {col, cols});
      const Matrix staged = tiled(spaces.next(), part.lines, part.length);
      drain_to_ub(core, staged, part, relu);
      copy_fractals(core, dst.block({row, rows}, {col, cols}), staged);
    }
  }
}

}  // namespace

bool loads_row_by_row(DType type, Index pitch) {
  const Index bytes = pitch * size_of(type);
  return pitch > kMaxField && (bytes % 4 != 0 || bytes / 4 > kMaxField);
}

void copy(Core& core, const Matrix& dst, const Matrix& src, Source at) {
  if (src.empty()) return;
  if (src.buffer() == Buffer::L0C) return drain(core, dst, src, {}, at);
  const Scope frame = core.frame(at);
  if (dst.transposed != src.transposed || (src.fractal && (!dst.fractal || dst.group != src.group)))
    throw std::invalid_argument("copy cannot transpose a matrix, nor take its fractals apart");
  if (src.fractal) return copy_fractals(core, dst, src);
  if (dst.fractal) return rows_to_fractals(core, dst, src);
  copy_rows(core, dst, src);
}

void drain(Core& core, const Matrix& dst, const Matrix& sum, const DrainOptions& options,
           Source at) {
  if (sum.empty()) return;
  const Scope frame = core.frame(at);
  const bool has_fix = core.chip().has(Op::fixpipe);
  const bool drainable = dst.in_columns() || (has_fix && !dst.fractal);
  if (dst.transposed != sum.transposed || !drainable) {
    throw std::invalid_argument(
        "L0C drains to zN or, with FIX, to a row-major matrix, and is not transposed on the way");
  }
  if (has_fix) return drain_through_fix(core, dst, sum, options);
  if (dst.buffer() == Buffer::UB) return drain_to_ub(core, dst, sum, options.relu);
  drain_through_ub(core, sum.transposed ? dst.t() : dst, sum.transposed ? sum.t() : sum,
                   options.relu);
}

void copy_flat(Core& core, const Operand& dst, const Operand& src, Index count, Source at) {
  const Scope frame = core.frame(at);
  core.data_move(dst, src, {.burst = ceil_div(count, per_block(src.dtype))});
}

}  // namespace tiksim::tiles
