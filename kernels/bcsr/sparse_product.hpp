// A cube core's part of the layer: rows of x times the stored blocks, and no others.
#pragma once

#include "bcsr/device_weights.hpp"
#include "tiksim/tiles/matrix.hpp"

namespace tiksim::bcsr {

inline constexpr Index kTileRows = 128;
inline constexpr Index kTileCols = kLargestBlock.rows;

/// The i32 results for one tile of y, in GM.
struct TileSums {
  /// Room for the largest tile.
  static constexpr Index kElements = kTileRows * (kTileCols + kTileCols / 16);

  TileSums(const Gm<>& space, Index rows, Index block_rows, Index block_height);

  tiles::Matrix products;  ///< Of the signed views of x and the weights.
  tiles::Matrix x_sums;    ///< For each block row, each row of x summed over the stored columns.
};

/// Reads an array of indices in GM, a 64-bit word at a time.
class IndexReader {
 public:
  IndexReader(Core& core, const Gm<>& indices) : core_(core), indices_(indices) {}

  Index read(Index position, Source at = Source::current());

 private:
  Core& core_;
  Gm<> indices_;
  Index word_number_ = -1;
  std::uint64_t word_ = 0;
};

class SparseProduct {
 public:
  /// Keeps up to `rows` whole rows of x, of `k` elements, in L1.
  SparseProduct(Core& core, const DeviceWeights& weights, Index rows, Index k);

  void hold(const tiles::Matrix& x_rows);
  /// Sums the products of the held rows with these block rows, in L0C.
  void multiply(tiles::Extent block_rows);
  void store(const TileSums& to);

 private:
  void multiply_row(const tiles::Matrix& products, const tiles::Matrix& x_sum, Index block_row);
  L0B<> weights_from(Index block);
  void load_window(Index window);
  tiles::Matrix gather_x(tiles::Extent blocks);

  Core& core_;
  const DeviceWeights& weights_;
  IndexReader row_values_;
  IndexReader col_indices_;
  Index step_blocks_;    ///< The most that one mmad takes.
  Index window_blocks_;  ///< Blocks reach L0B this many at a time, whatever their block rows.
  Index windows_start_ = -1;
  Index windows_loaded_ = 0;
  Tensor<Buffer::L1> x_space_;
  Ring<Buffer::L0A> gathered_;
  Tensor<Buffer::L0B> ones_;
  Ring<Buffer::L0B> windows_;
  Ring<Buffer::L0C> accumulators_;
  tiles::Matrix x_;
  tiles::Matrix products_;
  tiles::Matrix x_sums_;  ///< A group of 16 columns for each block row, with the sum in the first.
};

}  // namespace tiksim::bcsr
