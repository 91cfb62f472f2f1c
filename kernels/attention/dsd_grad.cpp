// The gradients of y = weights x v.
#include <algorithm>

#include "attention/host_reference.hpp"
#include "attention/products.hpp"

namespace tiksim::attention {

TIKSIM_KERNEL(dsd_grad, tik) {
  using enum Tokens::Storage;
  tik.summary("the gradients of dsd_matmul, for its weights and its values");
  tik.remedies({});  // No parameter changes the schedule.
  const Dims dims = declare_dims(tik);
  require_bounded_work(tik, dims, dims.keys());
  const CubePlan plan = SampledProduct::plan(tik, dims, kBlock);

  const Sparse weights = Sparse::input(tik, dims, {"w1", "w2"});
  const Tokens v = Tokens::input(tik, dims, "v", like_v);
  const Tokens dy = Tokens::input(tik, dims, "dy", like_y);
  const Sparse dweights = Sparse::output(tik, dims, {"dw1", "dw2"});
  const Tokens dv = Tokens::output(tik, dims, "dv", like_v);

  launch_sum_over_queries(tik, dv, weights, dy);
  const QueryJobs jobs(dims, kBlock);
  tik.launch(Unit::cube, std::min(tik.chip().cube_cores, jobs.size()), [&](Core& core) {
    SampledProduct product(core, dims, plan);
    const Extent own = block_share(core, jobs.size());
    for (Index job = own.begin; job < own.end(); ++job) {
      const auto [head, block, row] = jobs[job];
      product.multiply(dweights.of(head, block), dy, v, head, block, row);
    }
  });
  expect_dsd_grad(tik, dweights, dv, weights, v, dy);
}

}  // namespace tiksim::attention
