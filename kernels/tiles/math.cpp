#include "tiksim/tiles/math.hpp"

#include <limits>
#include <stdexcept>

#include "tiksim/tiles/copy.hpp"
#include "tiksim/tiles/reduce.hpp"

namespace tiksim::tiles {
namespace {

constexpr Index kLinesInRepeat = 4;  // A repeat of f32 covers four lines of a fractal.
constexpr float kLowestFloat = std::numeric_limits<float>::lowest();

/// A mask for elements `from` to `to` of each of a repeat's four lines.
Mask columns_mask(Index from, Index to) {
  const std::uint64_t line = (std::uint64_t{1} << to) - (std::uint64_t{1} << from);
  return {0, line * 0x0001'0001'0001'0001U};
}

/// Calls `issue(first element, count)` for runs that cover the tile's lines. Lines that only pad a
/// fractal are left out: they hold what an earlier tile left there, which might overflow.
void for_each_span(const Tile& tile, const std::function<void(Index, Index)>& issue) {
  const Matrix& stored = tile.matrix();
  const Index groups = ceil_div(stored.length, 16);
  if (stored.empty()) return;
  if (stored.lines * 16 == stored.across) return issue(0, groups * stored.across);
  for (Index group = 0; group < groups; ++group) issue(group * stored.across, stored.lines * 16);
}

void require_alike(const Tile& a, const Tile& b) {
  if (a.rows() == b.rows() && a.cols() == b.cols() && a.matrix().across == b.matrix().across &&
      a.matrix().transposed == b.matrix().transposed)
    return;
  throw std::invalid_argument("the two tiles differ in size or orientation. Make one with like()");
}

/// Calls `issue(line, col, mask, repeat)` so as to cover a transposed tile four lines at a time.
void for_each_column_of_fractals(const Matrix& stored,
                                 const std::function<void(Index, Index, Mask, Index)>& issue) {
  const Index whole = stored.lines / kLinesInRepeat;
  const Index rest = stored.lines % kLinesInRepeat;
  for (Index col = 0; col < stored.length && whole > 0; col += 16)
    issue(0, col, col == 0 ? Mask{} : kKeepMask, whole);
  for (Index col = 0; col < stored.length && rest > 0; col += 16)
    issue(whole * kLinesInRepeat, col, col == 0 ? Mask{16 * rest} : kKeepMask, 1);
}

/// An upright tile with its padding, which the operations by rows take along.
Matrix whole_fractals(const Tile& tile) {
  return tiled(tile.matrix().start, round_up(tile.rows(), 16), round_up(tile.cols(), 16));
}

/// Gives the padding of an upright tile a value.
void set_padding(const Tile& tile, float value) {
  Core& core = tile.core();
  const Matrix whole = whole_fractals(tile);
  for (Index col = 0; col < whole.cols() && tile.rows() < whole.rows(); col += 16)
    fill(core, whole.ub(tile.rows(), col), value, 16 * (whole.rows() - tile.rows()));
  if (tile.cols() == whole.cols()) return;
  core.vector_dup(
      whole.ub(0, whole.cols() - 16), value,
      {.mask = columns_mask(tile.cols() % 16, 16), .repeat = whole.rows() / kLinesInRepeat});
}

/// `dst` of a transposed tile must hold the value from which to start.
void fold_transposed(BinaryOp op, const RowValues& dst, const Tile& tile) {
  Core& core = tile.core();
  const Matrix stored = tile.matrix().t();
  for_each_column_of_fractals(stored, [&](Index line, Index col, Mask mask, Index repeat) {
    const Ub<> partial = dst.ub()[kLinesInRepeat * col];
    (core.*op)(partial, stored.ub(line, col), partial,
               {.mask = mask, .repeat = repeat, .dst_rep = 0, .src1_rep = 0}, Source::current());
  });
  finish_columns(core, op, dst.ub(), stored.length);
}

void reduce(BinaryOp op, float neutral, const RowValues& dst, const Tile& tile, Source at) {
  const Scope frame = tile.core().frame(at);
  if (tile.matrix().transposed) {
    fill(dst, neutral);
    return fold_transposed(op, dst, tile);
  }
  set_padding(tile, neutral);
  reduce_rows(tile.core(), op, dst.ub(), whole_fractals(tile));
}

void apply(BinaryOp op, const Tile& tile, const RowValues& values, Source at) {
  Core& core = tile.core();
  const Scope frame = core.frame(at);
  const Matrix& matrix = tile.matrix();
  if (!matrix.transposed) {
    // A repeat takes four rows of one column of fractals. The last may take fewer.
    for (Index row = 0; row < tile.rows(); row += kLinesInRepeat) {
      const Index step = matrix.across / per_block(DType::f32);
      (core.*op)(tile.matrix().ub(row), tile.matrix().ub(row), values.ub()[16 * row],
                 {.mask = 16 * std::min(kLinesInRepeat, tile.rows() - row),
                  .repeat = ceil_div(tile.cols(), 16),
                  .dst_rep = step,
                  .src0_rep = step,
                  .src1_rep = 0},
                 Source::current());
    }
    return;
  }
  const Matrix stored = matrix.t();
  for_each_column_of_fractals(stored, [&](Index line, Index col, Mask mask, Index repeat) {
    (core.*op)(stored.ub(line, col), stored.ub(line, col), values.ub()[kLinesInRepeat * col],
               {.mask = mask, .repeat = repeat, .src1_rep = 0}, Source::current());
  });
}

/// The padding at the end of an upright tile's rows would turn up in its exponentials and
/// quotients.
void clear_row_ends(const Tile& tile) {
  if (!tile.matrix().transposed && tile.cols() % 16 != 0) set_padding(tile, 0);
}

void combine(BinaryOp op, const RowValues& dst, const RowValues& a, const RowValues& b, Source at) {
  lanewise(dst.core(), op, dst.ub(), a.ub(), b.ub(), dst.elements(), at);
}

/// One block more than a row, so that 16 rows start in different banks.
constexpr Index staggered_pitch(Index cols) { return cols + 16; }

}  // namespace

Tile Tile::like(Ub<> space) const {
  Matrix other = matrix_;
  other.start = space;
  return {*core_, other};
}

Index RowValues::space(Index rows, bool transposed) {
  return transposed ? per_column_size(rows) : per_row_size(round_up(rows, 16));
}

RowValues::RowValues(Ub<> space, const Tile& tile)
    : core_(&tile.core()),
      ub_(space),
      elements_(tile.matrix().transposed ? per_column_size(tile.rows())
                                         : per_row_size(tile.rows())) {}

void copy(const Tile& dst, const Tile& src, Source at) {
  require_alike(dst, src);
  const Ub<> to = dst.matrix().ub();
  const Ub<> from = src.matrix().ub();
  for_each_span(src, [&](Index first, Index count) {
    if (to.dtype() == from.dtype()) return copy_flat(dst.core(), to[first], from[first], count, at);
    convert(dst.core(), to[first], from[first], count, Round::none, at);
  });
}

void fill(const Tile& tile, Immediate value, Source at) {
  const Ub<> x = tile.matrix().ub();
  for_each_span(tile, [&](Index i, Index count) { fill(tile.core(), x[i], value, count, at); });
}

void scale(const Tile& tile, Immediate factor, Source at) {
  clear_row_ends(tile);
  const Ub<> x = tile.matrix().ub();
  for_each_span(tile, [&](Index i, Index count) {
    lanewise(tile.core(), &Core::vmuls, x[i], x[i], factor, count, at);
  });
}

void exp(const Tile& tile, Source at) {
  clear_row_ends(tile);
  const Ub<> x = tile.matrix().ub();
  for_each_span(tile, [&](Index i, Index count) {
    lanewise(tile.core(), &Core::vexp, x[i], x[i], count, at);
  });
}

void add(const Tile& tile, const Tile& other, Source at) {
  require_alike(tile, other);
  clear_row_ends(tile);
  const Ub<> x = tile.matrix().ub();
  const Ub<> y = other.matrix().ub();
  for_each_span(tile, [&](Index i, Index count) {
    lanewise(tile.core(), &Core::vadd, x[i], x[i], y[i], count, at);
  });
}

void row_max(const RowValues& dst, const Tile& tile, Source at) {
  reduce(&Core::vmax, kLowestFloat, dst, tile, at);
}

void row_max(const RowValues& dst, const Tile& tile, const RowValues& so_far, Source at) {
  const Scope frame = tile.core().frame(at);
  if (tile.matrix().transposed) {
    copy(dst, so_far);
    return fold_transposed(&Core::vmax, dst, tile);
  }
  row_max(dst, tile);
  max(dst, so_far);
}

void row_sum(const RowValues& dst, const Tile& tile, Source at) {
  reduce(&Core::vadd, 0, dst, tile, at);
}

void sub_rows(const Tile& tile, const RowValues& values, Source at) {
  clear_row_ends(tile);
  apply(&Core::vsub, tile, values, at);
}

void mul_rows(const Tile& tile, const RowValues& values, Source at) {
  clear_row_ends(tile);
  apply(&Core::vmul, tile, values, at);
}

void div_rows(const Tile& tile, const RowValues& values, Source at) {
  clear_row_ends(tile);
  apply(&Core::vdiv, tile, values, at);
}

void copy(const RowValues& dst, const RowValues& src, Source at) {
  copy_flat(dst.core(), dst.ub(), src.ub(), dst.elements(), at);
}

void fill(const RowValues& values, Immediate value, Source at) {
  fill(values.core(), values.ub(), value, values.elements(), at);
}

void exp(const RowValues& values, Source at) {
  lanewise(values.core(), &Core::vexp, values.ub(), values.ub(), values.elements(), at);
}

void sub(const RowValues& dst, const RowValues& a, const RowValues& b, Source at) {
  combine(&Core::vsub, dst, a, b, at);
}

void add(const RowValues& values, const RowValues& other, Source at) {
  combine(&Core::vadd, values, values, other, at);
}

void mul(const RowValues& values, const RowValues& other, Source at) {
  combine(&Core::vmul, values, values, other, at);
}

void max(const RowValues& values, const RowValues& other, Source at) {
  combine(&Core::vmax, values, values, other, at);
}

TileWriter::TileWriter(Core& core, DType type, Index rows, Index cols, Source at)
    : core_(core),
      narrow_(core.tensor<Buffer::UB>(type, "narrow", {round_up(rows, 16), cols}, {}, at)),
      rows_(core.tensor<Buffer::UB>(type, "rows", {round_up(rows, 16), staggered_pitch(cols)}, {},
                                    at)) {}

void TileWriter::store(const Matrix& dst, const Tile& tile, Source at) {
  copy(core_, dst, to_rows(tile, at), at);
}

Matrix TileWriter::to_rows(const Tile& tile, Source at) {
  const Scope frame = core_.frame(at);
  const Tile narrow = tile.like(narrow_);
  copy(narrow, tile);
  const Matrix& from = narrow.matrix();
  const Matrix rows = row_major(rows_, tile.rows(), tile.cols(), staggered_pitch(tile.cols()));
  if (!from.transposed) {
    for (Index col = 0; col < tile.cols(); col += 16)
      copy(core_, rows.col_block(col, 16), row_major(from.at(0, col), tile.rows(), 16));
    return rows;
  }

  // Each repeat turns one fractal: 16 columns of 16 rows.
  const Index fractals = ceil_div(tile.cols(), 16);
  const Index step = fractals > 1 ? 1 : 0;
  for (Index row = 0; row < tile.rows(); row += 16) {
    std::array<Ub<>, 16> targets;
    std::array<Ub<>, 16> sources;
    for (Index i = 0; i < 16; ++i) {
      targets[i] = rows.ub(row + i).reinterpret<half>();
      sources[i] = from.ub(row, i).reinterpret<half>();
    }
    core_.vnchwconv(targets, sources, {.repeat = fractals, .dst_rep = step, .src_rep = 16 * step});
  }
  return rows;
}

void TileWriter::store_zeros(const Matrix& dst, Source at) {
  const Scope frame = core_.frame(at);
  const Index height = std::min(dst.rows(), rows_.shape().front());
  fill(core_, rows_.reinterpret<half>(), 0, height * dst.cols());
  for (Index row = 0; row < dst.rows(); row += height) {
    const Matrix part = dst.row_block(row, height);
    copy(core_, part, row_major(rows_, part.rows(), part.cols()));
  }
}

}  // namespace tiksim::tiles
