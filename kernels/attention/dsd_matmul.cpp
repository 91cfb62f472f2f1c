// The last step of sparse attention: y = weights x v.
#include <algorithm>

#include "attention/host_reference.hpp"
#include "attention/original_schedule.hpp"
#include "attention/products.hpp"

namespace tiksim::attention {
namespace {

CubePlan declare_plan(Tik& tik, const Dims& dims, Index cores) {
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

}  // namespace

TIKSIM_KERNEL(dsd_matmul, tik) {
  using enum Tokens::Storage;
  tik.summary("the second product of fixed sparse attention: y = weights x v");
  const Dims dims = declare_dims(tik, {kBlock, 65536, kBlock});
  const bool tuned = tik.param("schedule", "tuned", "ours, or that of MindSpore's kernel",
                               {"tuned", "reference"}) == "tuned";
  const Index cores = tik.param("cores", tik.chip().cube_cores, "tuned: cores that take part",
                                {1, tik.chip().cube_cores});
  const CubePlan plan = declare_plan(tik, dims, cores);
  const QueryJobs jobs(dims, plan.tiling.m);
  require_bounded_work(tik, dims, dims.keys());
  if (tuned) {
    const Tiling& tile = plan.tiling;
    require_tiling(tik, DType::f16, plan.tiling);
    plan.require(tik, dims, "Lower resident or l1_buffers");
    require_steps(tik, {jobs.size(), ceil_div(dims.dim, tile.n), ceil_div(dims.keys(), tile.k)},
                  "Use larger tiles");
  }

  const Sparse weights = Sparse::input(tik, dims, {"w1", "w2"});
  const Tokens v = Tokens::input(tik, dims, "v", like_v);
  const Tokens y = Tokens::output(tik, dims, "y", like_y);

  if (tuned) {
    tik.launch(Unit::cube, std::min(cores, jobs.size()), [&](Core& core) {
      WeightedSum sum(core, dims, plan);
      const Extent own = block_share(core, jobs.size());
      for (Index job = own.begin; job < own.end(); ++job) {
        const auto [head, block, row] = jobs[job];
        sum.multiply(y, weights, v, head, block, row);
      }
    });
  } else {
    launch_original_schedule(tik, y, weights, v);
  }
  expect_dsd(tik, y, weights, v);
}

}  // namespace tiksim::attention
