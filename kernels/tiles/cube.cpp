#include "tiksim/tiles/cube.hpp"

#include <algorithm>

#include "tiksim/tiles/copy.hpp"
#include "tiksim/tiles/tiling.hpp"

namespace tiksim::tiles {
namespace {

/// One direction through the fractals of a load.
struct Axis {
  Index count;
  Index src_step;  ///< Elements.
};

Operand bytes_on(Operand operand, Index bytes) {
  operand.offset += bytes;
  return operand;
}

/// With m = 1 the cube reads a as contiguous elements.
bool is_vector(const Matrix& a) { return a.rows() == 1 && !a.transposed && a.across == a.group; }

/// The destination is dense, `inner` fastest.
void load_fractals(Core& core, const Operand& dst, const Operand& src, Axis outer, Axis inner,
                   bool transpose) {
  const Index size = src.element_bytes();
  const auto issue = [&](Index fractal, Index element, Axis along, Index dst_gap) {
    core.load2d(bytes_on(dst, fractal * kFractalBytes), bytes_on(src, element * size),
                {.repeat = along.count,
                 .dst_gap = dst_gap,
                 .src_stride = along.src_step * size / kFractalBytes,
                 .if_transpose = transpose});
  };
  if (inner.count == 1) {
    issue(0, 0, outer, 0);
  } else if (outer.src_step == inner.count * inner.src_step) {
    issue(0, 0, {outer.count * inner.count, inner.src_step}, 0);
  } else if (core.chip().features.load2d_dst_gap && inner.count < outer.count) {
    for (Index i = 0; i < inner.count; ++i) issue(i, i * inner.src_step, outer, inner.count - 1);
  } else {
    for (Index i = 0; i < outer.count; ++i) issue(i * inner.count, i * outer.src_step, inner, 0);
  }
}

/// 8-bit and 32-bit elements are transposed in squares of two fractals. Where a row of the
/// destination has an odd number, the spare one lands on the next row, which is loaded after it.
void load_squares(Core& core, const Operand& dst, const Matrix& src, Side side) {
  const Index size = size_of(src.dtype());
  const Index edge = tile_unit(src.dtype());
  const Axis depth{ceil_div(src.lines, edge), src.offset(edge, 0)};
  const Axis width{ceil_div(src.length, edge), src.offset(0, edge)};
  const auto [outer, inner] = side == Side::a ? std::pair(width, depth) : std::pair(depth, width);
  const Index row = side == Side::a ? ceil_div(src.lines, src.group) : ceil_div(src.length, 16);
  const bool pair_in_one_row = (size == 4) == (side == Side::a);
  for (Index i = 0; i < outer.count; ++i) {
    core.load2d_transpose(bytes_on(dst, i * row * (pair_in_one_row ? 1 : 2) * kFractalBytes),
                          L1<>(bytes_on(src.start, i * outer.src_step * size)),
                          {.repeat = inner.count,
                           .src_stride = inner.src_step * size / (2 * kFractalBytes),
                           .dst_gap = pair_in_one_row ? 1 : 0,
                           .dst_frac_gap = pair_in_one_row ? 0 : row - 1});
  }
}

}  // namespace

DType accumulator_of(DType operand) { return is_float(operand) ? DType::f32 : DType::i32; }

Index operand_space(DType type, Index rows, Index cols) {
  return round_up(rows, tile_unit(type)) * round_up(cols, tile_unit(type));
}

Matrix stage(Core& core, L1<> space, const Matrix& src, Side side, Source at) {
  const Index edge = tile_unit(src.dtype());
  Matrix staged = zn(space, src.lines, src.length);
  if (load_transposes(src, side)) {  // The two fractals of a square must be neighbours.
    if (size_of(src.dtype()) == 1) staged.across = round_up(src.lines, edge) * staged.group;
    if (size_of(src.dtype()) == 4) {
      staged = zz(space, src.lines, round_up(src.length, edge)).col_block(0, src.length);
    }
  } else if (side == Side::a && src.lines == 1) {
    staged.across = staged.group;
  }
  staged.transposed = src.transposed;
  copy(core, staged, src, at);
  return staged;
}

Matrix load(Core& core, const Operand& space, const Matrix& src, Source at) {
  const Scope frame = core.frame(at);
  const Side side = space.buffer() == Buffer::L0A ? Side::a : Side::b;
  if (side == Side::a && is_vector(src)) {
    core.load2d(space, src.start,
                {.repeat = ceil_div(src.length * size_of(src.dtype()), kFractalBytes)});
    return row_major(space, 1, src.length);
  }

  const bool transposes = load_transposes(src, side);
  if (transposes && size_of(src.dtype()) != 2) {
    load_squares(core, space, src, side);
  } else {
    const Axis down{ceil_div(src.lines, 16), src.down};
    const Axis across{ceil_div(src.length, src.group), src.across};
    // L0A and L0B both keep their fractals in row-major order.
    load_fractals(core, space, src.start, src.transposed ? across : down,
                  src.transposed ? down : across, transposes);
  }
  return side == Side::a ? zz(space, src.rows(), src.cols())
                         : zn(space, src.cols(), src.rows()).t();
}

void multiply(Core& core, const Matrix& sum, const Matrix& a, const Matrix& b,
              const MultiplyOptions& options, Source at) {
  const Scope frame = core.frame(at);
  // A lone row in fractals takes its padding along, since m = 1 would mean another layout.
  const Index m = is_vector(a) ? 1 : std::max<Index>(a.rows(), 2);
  core.mmad(L0C<>(sum.start), L0A<>(a.start), L0B<>(b.start),
            {.m = m,
             .k = a.cols(),
             .n = b.cols(),
             .accumulate = options.accumulate,
             .bias_tensor = options.bias,
             .unit_flag = options.unit_flag});
}

Resident::Resident(Core& core, std::string_view name, DType type, Index rows, Index cols,
                   Index copies, Source at)
    : core_(core) {
  if (copies > 0)
    spaces_ = core.ring<Buffer::L1>(type, name, {operand_space(type, rows, cols)}, copies, at);
}

Index Resident::copies_within(Index bytes, DType type, Index rows, Index cols) {
  return std::clamp<Index>(bytes / (operand_space(type, rows, cols) * size_of(type)), 0, 2);
}

Matrix Resident::hold(const Matrix& src, Side side, Source at) {
  if (spaces_.size() == 0) return src;
  const auto identity = [](const Matrix& m) {
    return std::tuple(m.start.tensor, m.start.offset, m.lines, m.length, m.down, m.across,
                      m.transposed);
  };
  if (identity(src) != identity(source_)) {
    source_ = src;
    held_ = stage(core_, spaces_.next(), src, side, at);
  }
  return held_;
}

}  // namespace tiksim::tiles
