// Which block computes which tiles of c, and in what order.
#pragma once

#include <functional>

#include "tiksim/tiles/matrix.hpp"
#include "tiksim/tiles/tiling.hpp"

namespace tiksim::matmul {

class Schedule {
 public:
  using Visit = std::function<void(tiles::Extent rows, tiles::Extent cols)>;

  /// Declares the schedule's parameters. Regions start at multiples of `n_unit` columns.
  Schedule(Tik& tik, const tiles::GemmShape& shape, const tiles::Tiling& tiling, Index cores,
           Index n_unit, bool along_m = true);

  Index blocks() const { return blocks_; }
  void for_each_tile(Index block, const Visit& visit) const;

 private:
  void visit_swizzled(Index tile, const Visit& visit) const;
  void visit_region(Index region, const Visit& visit) const;

  Index m_;
  Index n_;
  Index tile_m_;
  Index tile_n_;
  bool grid_ = false;
  Index swizzle_ = 1;
  bool bands_along_m_ = true;
  Index core_m_ = 0;
  Index core_n_ = 0;
  bool m_outer_ = true;
  Index jobs_ = 0;  ///< Tiles, or regions.
  Index blocks_ = 0;
};

}  // namespace tiksim::matmul
