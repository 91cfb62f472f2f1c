#include "tiksim/tiles/reduce.hpp"

namespace tiksim::tiles {
namespace {

constexpr Index kLanes = 64;      // f32 lanes of a repeat: four rows of a fractal.
constexpr Index kBlockLanes = 8;  // A row of a fractal is two blocks.

/// Only the first instruction of a loop pays for its mask.
Mask mask_for(Index iteration) { return iteration == 0 ? Mask{} : kKeepMask; }

/// Transposes each 16 blocks as 16-bit halves. Block i of the source is read as block i ^ `swap`.
void transpose_halves(Core& core, Ub<> dst, Ub<> src, Index blocks, Index swap) {
  std::array<Ub<>, 16> to;
  std::array<Ub<>, 16> from;
  for (Index i = 0; i < 16; ++i) {
    to[i] = dst.reinterpret(DType::f16)[16 * i];
    from[i] = src.reinterpret(DType::f16)[16 * (i ^ swap)];
  }
  const Index step = blocks > 16 ? 16 : 0;
  core.vnchwconv(to, from, {.repeat = blocks / 16, .dst_rep = step, .src_rep = step});
}

/// Leaves the reduction of each block in all of its lanes. The first generation has no f32
/// reduction by blocks and no broadcast, but two 16-bit transposes can exchange lanes exactly.
void reduce_blocks(Core& core, BinaryOp op, Ub<> values, Index blocks) {
  const auto turned = core.ub<float>("turned", {blocks, kBlockLanes});
  const Op by_block = op == &Core::vadd ? Op::vcgadd : op == &Core::vmax ? Op::vcgmax : Op::vcgmin;
  if (core.chip().has(by_block, DType::f32) && core.chip().has(Op::vbrcb, DType::f32)) {
    const auto reduce = by_block == Op::vcgadd   ? &Core::vcgadd
                        : by_block == Op::vcgmax ? &Core::vcgmax
                                                 : &Core::vcgmin;
    (core.*reduce)(turned, values, {.mask = kKeepMask, .repeat = blocks / 8}, Source::current());
    core.vbrcb(values, turned, {.repeat = blocks / 8});
    return;
  }
  const auto partner = core.ub<float>("partner", {blocks, kBlockLanes});
  for (const Index distance : {4, 2, 1}) {
    transpose_halves(core, turned, values, blocks, 0);
    transpose_halves(core, partner, turned, blocks, 2 * distance);
    lanewise(core, op, values, values, partner, blocks * kBlockLanes);
  }
}

}  // namespace

void reduce_rows(Core& core, BinaryOp op, Ub<> per_row, const Matrix& tile, Source at) {
  const Scope frame = core.frame(at);
  const Index rows = tile.rows();
  core.data_move(per_row, tile.start, {.burst = 2 * rows});
  for (Index row = 0; row < rows && tile.cols() > 16; row += 4) {
    (core.*op)(per_row[16 * row], tile.ub(row, 16), per_row[16 * row],
               {.mask = mask_for(row),
                .repeat = tile.cols() / 16 - 1,
                .dst_rep = 0,
                .src0_rep = tile.across / kBlockLanes,
                .src1_rep = 0},
               Source::current());
  }

  const auto halves = core.ub<float>("halves", {rows, kBlockLanes});
  (core.*op)(halves, per_row, per_row[kBlockLanes],
             {.repeat = rows / 8, .src0_blk = 2, .src1_blk = 2, .src0_rep = 16, .src1_rep = 16},
             Source::current());
  reduce_blocks(core, op, halves, rows);
  for (const Index lane : {Index{0}, kBlockLanes}) {
    core.vmuls(per_row[lane], halves, 1,
               {.mask = mask_for(lane), .repeat = rows / 8, .dst_blk = 2, .dst_rep = 16});
  }
}

void apply_rows(Core& core, BinaryOp op, const Matrix& tile, Ub<> per_row, Source at) {
  const Scope frame = core.frame(at);
  const Index step = tile.across / kBlockLanes;
  for (Index row = 0; row < tile.rows(); row += 4) {
    (core.*op)(tile.ub(row), tile.ub(row), per_row[16 * row],
               {.mask = mask_for(row),
                .repeat = tile.cols() / 16,
                .dst_rep = step,
                .src0_rep = step,
                .src1_rep = 0},
               Source::current());
  }
}

void fold_columns(Core& core, BinaryOp op, Ub<> partial, const Matrix& tile, Source at) {
  const Scope frame = core.frame(at);
  for (Index col = 0; col < tile.cols(); col += 16) {
    (core.*op)(partial[4 * col], tile.ub(0, col), partial[4 * col],
               {.mask = mask_for(col), .repeat = tile.rows() / 4, .dst_rep = 0, .src1_rep = 0},
               Source::current());
  }
}

void finish_columns(Core& core, BinaryOp op, Ub<> partial, Index cols, Source at) {
  const Scope frame = core.frame(at);
  const Index groups = ceil_div(cols, 16);
  const auto pairs = core.ub<float>("pairs", {groups, kLanes});
  (core.*op)(pairs, partial, partial[kLanes / 2], {.mask = kLanes / 2, .repeat = groups},
             Source::current());
  for (const Index lane : {Index{0}, kBlockLanes}) {
    (core.*op)(partial[lane], pairs[lane], pairs[16 + lane],
               {.mask = kKeepMask, .repeat = groups, .dst_blk = 2, .src0_blk = 0, .src1_blk = 0},
               Source::current());
  }
}

void apply_columns(Core& core, BinaryOp op, const Matrix& tile, Ub<> per_column, Source at) {
  const Scope frame = core.frame(at);
  for (Index col = 0; col < tile.cols(); col += 16) {
    (core.*op)(tile.ub(0, col), tile.ub(0, col), per_column[4 * col],
               {.mask = mask_for(col), .repeat = tile.rows() / 4, .src1_rep = 0},
               Source::current());
  }
}

}  // namespace tiksim::tiles
