#include "attention/dsd_plan.hpp"

#include <algorithm>

namespace tiksim::attention {

CubePlan declare_dsd_plan(Tik& tik, const Dims& dims, Index cores) {
  Tiling tiling = WeightedSum::usual_tiling(tik.chip(), dims);
  while (tiling.m > 16 && QueryJobs(dims, tiling.m).size() < cores) tiling.m /= 2;
  tiling.m =
      tik.param("tile_m", tiling.m, "tuned: queries that a core takes at a time", {16, kBlock, 16});
  tiling.k = tik.param("tile_k", tiling.k, "tuned: keys of one mmad", {16, 512, 16});
  const Index fitting = tik.chip().usable(Buffer::L0B) / (2 * tiling.k * size_of(DType::f16));
  tiling.n = tik.param("tile_n", std::clamp<Index>(round_down(fitting, 16), 16, tiling.n),
                       "tuned: columns of one mmad", {16, 256, 16});
  const Range chunks{tiling.k, 8192, tiling.k};
  tiling.l1_ka = tik.param("l1_ka", round_up(tiling.l1_ka, tiling.k),
                           "tuned: keys of one load of weights", chunks);
  tiling.l1_kb = tik.param("l1_kb", round_up(tiling.l1_kb, tiling.k),
                           "tuned: keys of one load of values", chunks);
  tiling.l1_buffers =
      tik.param("l1_buffers", tiling.l1_buffers, "tuned: copies of each load in L1", {1, 16});
  CubePlan plan = WeightedSum::plan(tik.chip(), dims, tiling);
  plan.resident = tik.param("resident", plan.resident,
                            "tuned: heads whose global values stay in L1; 0 streams them", {0, 2});
  tik.tunable("tile_m", {Index{16}, Index{32}, Index{64}});
  tik.tunable("tile_k", {Index{32}, Index{64}, Index{128}});
  tik.tunable("l1_ka", {Index{128}, Index{256}, Index{512}, Index{1024}});
  tik.tunable("l1_kb", {Index{64}, Index{128}, Index{256}});
  tik.tunable("l1_buffers", {Index{1}, Index{2}, Index{3}, Index{4}});
  tik.tunable("resident", {Index{0}, Index{1}, Index{2}});
  return plan;
}

void require_dsd_plan(const Tik& tik, const Dims& dims, const CubePlan& plan) {
  const Tiling& tile = plan.tiling;
  require_tiling(tik, dims.dtype, tile);
  plan.require(tik, dims, "Lower resident or l1_buffers");
  require_steps(
      tik,
      {QueryJobs(dims, tile.m).size(), ceil_div(dims.dim, tile.n), ceil_div(dims.keys(), tile.k)},
      "Use larger tiles");
}

}  // namespace tiksim::attention
