#include "bcsr/layer.hpp"

#include <algorithm>

#include "bcsr/sparse_product.hpp"
#include "tiksim/tiles.hpp"

namespace tiksim::bcsr {
namespace {

using namespace tiles;

struct Tile {
  Extent rows;
  Extent cols;
  Extent block_rows;
  TileSums sums;
};

/// A vector core's part. With ' for a signed view, and sums over the stored columns:
///
///     sum (x_q - zx)(w - z)  =  sum x'w'  -  z' sum x'  -  zx' sum (w - z)
class Dequantizer {
 public:
  Dequantizer(Core& core, const Layer& layer, const Scalar<Quantization>& chosen)
      : core_(core),
        layer_(layer),
        x_scale_(chosen.map([](Quantization q) { return q.scale; })),
        x_zero_(chosen.map([](Quantization q) { return q.zero_point - 128; })),
        products_(core.ring<Buffer::UB>(DType::i32, "products", {kRows, kTileCols}, 3)),
        x_sums_(core.ring<Buffer::UB>(DType::i32, "x_sums", {kBlockRows, kRows}, 2)),
        columns_(core.ring<Buffer::UB>(DType::i32, "columns", {4, kTileCols}, 2)),
        spread_(core.ub<std::int32_t>("spread", {kBlockRows, kRows, 8})),
        excess_(core.ub<std::int32_t>("excess", {kRows, kTileCols})) {}

  static constexpr Index ub_bytes() { return 5 * kRows * kTileCols * 4; }

  void finish(const Tile& tile) {
    const Extent own = vector_share(core_, tile.rows.size, 8);
    if (own.size == 0) return;
    const auto fetch = [&](Ub<> space, const Matrix& from, Index pitch) {
      const Matrix landed = row_major(space, from.rows(), from.cols(), pitch);
      copy(core_, landed, from);
      return landed;
    };
    const Ub<> columns = columns_.next();
    const auto per_column = [&](Index place, const Gm<>& values) {
      const Matrix from = row_major(values).block({0, 1}, tile.cols);
      return fetch(columns(place).reinterpret(values.dtype()), from, kTileCols).ub();
    };
    const Ub<> zero_points = per_column(0, layer_.weights.zero_points);
    const Ub<> row_sums = per_column(1, layer_.weights.row_sums);
    const Ub<> scales = per_column(2, layer_.weight_scales);
    const Ub<> bias = per_column(3, layer_.bias);
    const Matrix sums =
        fetch(products_.next(), tile.sums.products.row_block(own.begin, own.size), kTileCols)
            .col_block(0, tile.cols.size);

    if (!layer_.weights.symmetric) {
      const Matrix x_sums = tile.sums.x_sums.col_block(own.begin, own.size);
      subtract_outer_products(sums, fetch(x_sums_.next(), x_sums, kRows), zero_points);
    }
    lanewise(core_, &Core::vmuls, row_sums, row_sums, x_zero_, sums.cols());
    combine_with_row(core_, &Core::vsub, sums, row_sums);

    const Matrix y = row_major(sums.ub().reinterpret<float>(), own.size, sums.cols(), kTileCols);
    core_.vconv(y.ub(), sums.ub(), {.mask = y.cols(), .repeat = y.rows()});
    lanewise(core_, &Core::vmuls, scales, scales, x_scale_, y.cols());
    combine_with_row(core_, &Core::vmul, y, scales);
    combine_with_row(core_, &Core::vadd, y, bias);
    copy(core_, row_major(layer_.y).block({tile.rows.begin + own.begin, own.size}, tile.cols), y);
  }

 private:
  static constexpr Index kRows = kTileRows / 2;
  static constexpr Index kBlockRows = kTileCols / 16;

  /// sums[i, j] -= x_sums[the block row of j, i] * zero_points[j]
  void subtract_outer_products(const Matrix& sums, const Matrix& x_sums, Ub<> zero_points) {
    const Index height = layer_.weights.block.rows;
    for (Index row = 0; row < x_sums.rows(); ++row) {
      core_.vbrcb(spread_(row), x_sums.ub(row), {.repeat = ceil_div(sums.rows(), 8)});
    }
    for (Index row = 0; row < x_sums.rows(); ++row) {
      core_.vmul(excess_[row * height], zero_points[row * height], spread_(row),
                 {.mask = row == 0 ? Mask(height) : kKeepMask,
                  .repeat = sums.rows(),
                  .src1_blk = 0,
                  .src0_rep = 0,
                  .src1_rep = 1});
    }
    core_.vsub(sums.ub(), sums.ub(), excess_, {.mask = sums.cols(), .repeat = sums.rows()});
  }

  Core& core_;
  const Layer& layer_;
  Immediate x_scale_;
  Immediate x_zero_;
  Ring<Buffer::UB> products_;
  Ring<Buffer::UB> x_sums_;
  Ring<Buffer::UB> columns_;
  Tensor<Buffer::UB, std::int32_t> spread_;
  Tensor<Buffer::UB, std::int32_t> excess_;
};

}  // namespace

Index choose_tile_rows(const Tik& tik, const Layer& layer) {
  const Index row_bytes = round_up(layer.k, kBlockBytes);
  require_room(tik, Buffer::L1, 16 * row_bytes, "16 rows of x", "Lower k");
  const Index most =
      std::clamp<Index>(round_down(tik.chip().usable(Buffer::L1) / row_bytes, 16), 16, kTileRows);
  const Index row_tiles = ceil_div(layer.m, most);
  const Index rows = round_up(ceil_div(layer.m, row_tiles), 16);

  const BlockShape block = layer.weights.block;
  const std::string_view mend = "Use a chip with more";
  require_room(tik, Buffer::L0A, 2 * rows * block.cols, "x under two blocks", mend);
  require_room(tik, Buffer::L0B, 3 * kLargestBlock.size(), "two blocks and a column of ones", mend);
  require_room(tik, Buffer::L0C, 2 * rows * 2 * kTileCols * 4, "the sums of two tiles", mend);
  require_room(tik, Buffer::UB, std::max(Dequantizer::ub_bytes(), kQuantizeUbBytes),
               "the tiles of x and y", mend);
  require_steps(tik, {row_tiles, layer.weights.blocks * block.cols / 32 + layer.n / 8 + 1},
                "Lower m, or use fewer blocks");
  return rows;
}

void launch_layer(Tik& tik, const Layer& layer, const QuantizedInput& x, Index tile_rows) {
  const Index height = layer.weights.block.rows;
  const Index across = ceil_div(layer.n, kTileCols);
  const Index tiles = ceil_div(layer.m, tile_rows) * across;
  const Index blocks = std::min(tiles, tik.chip().cube_cores);
  const Channel channel(tik, "sums", DType::i32, TileSums::kElements, blocks, 0);

  // A block takes a run of tiles, so that it seldom changes its rows of x.
  const auto for_each_tile = [&](const Core& core, const std::function<void(const Tile&)>& visit) {
    const Extent own = block_share(core, tiles);
    for (Index tile = own.begin; tile < own.end(); ++tile) {
      const Extent rows = piece_of(layer.m, tile / across, tile_rows);
      const Extent cols = piece_of(layer.n, tile % across, kTileCols);
      const Extent block_rows{cols.begin / height, ceil_div(cols.size, height)};
      const Gm<> slot = channel.slot(core, tile - own.begin);
      visit({rows, cols, block_rows, TileSums(slot, rows.size, block_rows.size, height)});
    }
  };
  const auto cube = [&](Core& core) {
    SparseProduct product(core, layer.weights, tile_rows, layer.k);
    Turns turns(core, Unit::cube, Channel::kDepth, 0);
    Index held = -1;
    for_each_tile(core, [&](const Tile& tile) {
      if (std::exchange(held, tile.rows.begin) != tile.rows.begin) {
        product.hold(row_major(x.values).row_block(tile.rows.begin, tile.rows.size));
      }
      product.multiply(tile.block_rows);
      turns.produce([&] { product.store(tile.sums); });
    });
    turns.finish();
  };
  const auto vector = [&](Core& core) {
    Dequantizer dequantizer(core, layer, read_quantization(core, x.ranges));
    Turns turns(core, Unit::cube, Channel::kDepth, 0);
    for_each_tile(core,
                  [&](const Tile& tile) { turns.consume([&] { dequantizer.finish(tile); }); });
  };
  tik.launch_mixed(blocks, cube, vector);
}

}  // namespace tiksim::bcsr
