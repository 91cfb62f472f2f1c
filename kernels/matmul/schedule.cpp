#include "matmul/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tiksim::matmul {
namespace {

constexpr Index kMaxRegion = Index{1} << 24;

/// The tiles down and across a region: the fewest with which one region a core covers the grid.
std::pair<Index, Index> smallest_region(Index down, Index across, Index cores) {
  std::pair best(down, across);
  for (Index rows = 1; rows <= cores; ++rows) {
    const std::pair region(ceil_div(down, rows), ceil_div(across, cores / rows));
    if (region.first * region.second < best.first * best.second) best = region;
  }
  return best;
}

}  // namespace

Schedule::Schedule(Tik& tik, const tiles::GemmShape& shape, const tiles::Tiling& tiling,
                   Index cores, Index n_unit, bool along_m)
    : m_(shape.m), n_(shape.n), tile_m_(tiling.m), tile_n_(tiling.n) {
  const Index down = ceil_div(m_, tile_m_);
  const Index across = ceil_div(n_, tile_n_);
  const auto [region_down, region_across] = smallest_region(down, across, cores);

  const std::string kind = tik.param("schedule", "round_robin", "how tiles of c reach the cores",
                                     {"round_robin", "block_per_tile", "grid"});
  swizzle_ = tik.param("swizzle", 1, "tiles across a band; not for grid", {1, 4096});
  bands_along_m_ = tik.param("swizzle_axis", along_m ? "m" : "n",
                             "the axis along which a band is measured", {"m", "n"}) == "m";
  core_m_ = tik.param("core_m", region_down * tile_m_, "rows of a region, for grid",
                      {16, kMaxRegion, 16});
  core_n_ = tik.param("core_n", region_across * tile_n_, "columns of a region, for grid",
                      {n_unit, kMaxRegion, n_unit});
  m_outer_ = tik.param("order", "m_outer", "the outer loop in a region, for grid",
                       {"m_outer", "n_outer"}) == "m_outer";
  tik.tunable("swizzle", {1, 2, 3, 4, 8});
  tik.tunable("swizzle_axis", {"m", "n"});

  grid_ = kind == "grid";
  jobs_ = grid_ ? ceil_div(m_, core_m_) * ceil_div(n_, core_n_) : down * across;
  blocks_ = kind == "block_per_tile" ? jobs_ : std::min(jobs_, cores);
  tiles::require_steps(tik, {std::max(jobs_, down * across), ceil_div(shape.k, tiling.k)},
                       "Use larger tiles or a smaller product", tiles::kMaxProductSteps);
  if (blocks_ > tiles::kMaxBlocks) {
    tik.refuse(
        fmt::format("block_per_tile needs {} blocks, and a launch has at most {}. Use "
                    "larger tiles or another schedule",
                    with_commas(blocks_), with_commas(tiles::kMaxBlocks)));
  }
  if (blocks_ > cores && cores < tik.chip().cube_cores) {
    tik.refuse(fmt::format("block_per_tile spreads over the whole chip, so cores must be {}",
                           tik.chip().cube_cores));
  }
}

void Schedule::for_each_tile(Index block, const Visit& visit) const {
  for (Index job = block; job < jobs_; job += blocks_) {
    if (grid_) {
      visit_region(job, visit);
    } else {
      visit_swizzled(job, visit);
    }
  }
}

void Schedule::visit_swizzled(Index tile, const Visit& visit) const {
  const Index banded = bands_along_m_ ? ceil_div(m_, tile_m_) : ceil_div(n_, tile_n_);
  const Index band_length = jobs_ / banded;
  const Index band = tile / (swizzle_ * band_length);
  const Index in_band = tile % (swizzle_ * band_length);
  const Index width = std::min(swizzle_, banded - band * swizzle_);
  const Index across = band * swizzle_ + in_band % width;
  const Index along = band % 2 == 0 ? in_band / width : band_length - 1 - in_band / width;
  visit({(bands_along_m_ ? across : along) * tile_m_, tile_m_},
        {(bands_along_m_ ? along : across) * tile_n_, tile_n_});
}

void Schedule::visit_region(Index region, const Visit& visit) const {
  const Index top = region / ceil_div(n_, core_n_) * core_m_;
  const Index left = region % ceil_div(n_, core_n_) * core_n_;
  const Index rows = std::min(core_m_, m_ - top);
  const Index cols = std::min(core_n_, n_ - left);
  const Index down = ceil_div(rows, tile_m_);
  const Index across = ceil_div(cols, tile_n_);
  for (Index tile = 0; tile < down * across; ++tile) {
    const Index row = (m_outer_ ? tile / across : tile % down) * tile_m_;
    const Index col = (m_outer_ ? tile % across : tile / down) * tile_n_;
    visit({top + row, std::min(tile_m_, rows - row)}, {left + col, std::min(tile_n_, cols - col)});
  }
}

}  // namespace tiksim::matmul
