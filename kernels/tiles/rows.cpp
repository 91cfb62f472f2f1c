#include "tiksim/tiles/rows.hpp"

#include <algorithm>

namespace tiksim::tiles {
namespace {

/// One instruction for each repeat's width of columns, and a repeat for each row.
void combine(Core& core, BinaryOp op, const Matrix& tile, Ub<> other, bool other_is_row) {
  const Index lanes = lanes_of(tile.dtype());
  const Index step = tile.pitch / per_block(tile.dtype());
  for (Index col = 0; col < tile.cols(); col += lanes) {
    (core.*op)(tile.ub(0, col), tile.ub(0, col), other_is_row ? other[col] : other,
               {.mask = std::min(lanes, tile.cols() - col),
                .repeat = tile.rows(),
                .src1_blk = other_is_row ? 1 : 0,
                .dst_rep = step,
                .src0_rep = step,
                .src1_rep = other_is_row ? 0 : 1},
               Source::current());
  }
}

}  // namespace

void combine_with_row(Core& core, BinaryOp op, const Matrix& tile, Ub<> row, Source at) {
  const Scope frame = core.frame(at);
  combine(core, op, tile, row, true);
}

void combine_with_column(Core& core, BinaryOp op, const Matrix& tile, Ub<> column, Ub<> spare,
                         Source at) {
  const Scope frame = core.frame(at);
  core.vbrcb(spare, column, {.repeat = ceil_div(tile.rows(), 8)});
  combine(core, op, tile, spare, false);
}

void transpose(Core& core, const Matrix& dst, const Matrix& src, Source at) {
  const Scope frame = core.frame(at);
  // A repeat turns a block of each of 16 rows into `block` rows, each of `halves` blocks.
  const Index block = per_block(src.dtype());
  const Index halves = 16 / block;
  const Index repeat = ceil_div(src.cols(), block);
  for (Index row = 0; row < src.rows(); row += 16) {
    std::array<Ub<>, 16> to;
    std::array<Ub<>, 16> from;
    for (Index i = 0; i < 16; ++i) {
      to[i] = dst.ub(i / halves, row + i % halves * block);
      from[i] = src.ub(row + i);
    }
    core.vnchwconv(
        to, from,
        {.repeat = repeat, .dst_rep = repeat > 1 ? dst.pitch : 0, .src_rep = repeat > 1 ? 1 : 0});
  }
}

}  // namespace tiksim::tiles
