// The last step of sparse attention. Each block of 64 queries has weights for its own 64 tokens,
// and for one strip of 16 tokens from every block:
//
//     y[block] = w2[block] x v[strips] + w1[block] x v[block]
#include <algorithm>

#include "attention/dsd_plan.hpp"
#include "attention/host_reference.hpp"
#include "attention/original_schedule.hpp"
#include "tiksim/tiles/sizes.hpp"

namespace tiksim::attention {

void WeightedSum::multiply(const Tokens& y, const Sparse& weights, const Tokens& v, Index head,
                           Index block, Index first_row, Source at) {
  const Scope frame = core_.frame(at);
  const auto [w1, w2] = weights.of(head, block).row_block(first_row, rows_);
  const Matrix v_strips = global_values_.hold(v.global(head), Side::b);
  // The block's own term is multiplied last but loaded first, so its loads need no flag of their
  // own.
  const Matrix w1_in_l1 = local_weights_.hold(w1, Side::a);
  const Matrix v_block = local_values_.hold(v.local(head, block), Side::b);
  gemm_.multiply(y.local(head, block).row_block(first_row, rows_),
                 {{w2, v_strips}, {w1_in_l1, v_block}});
}

namespace {

/// Each core takes a run of queries, so the strips of their head can stay in L1.
void launch_tuned_schedule(Tik& tik, const Tokens& y, const Sparse& weights, const Tokens& v,
                           const CubePlan& plan, Index cores) {
  const QueryJobs jobs(weights.dims, plan.tiling.m);
  tik.launch(Unit::cube, std::min(cores, jobs.size()), [&](Core& core) {
    WeightedSum sum(core, weights.dims, plan);
    const Extent own = block_share(core, jobs.size());
    for (Index job = own.begin; job < own.end(); ++job) {
      const auto [head, block, row] = jobs[job];
      sum.multiply(y, weights, v, head, block, row);
    }
  });
}

/// Weights in the device layout have seven axes, and its v ends with a fractal.
bool files_are_row_major(const Tik& tik) {
  const std::optional<Index> tokens = size_in_files(tik, {{"w1", -2}, {"w2", -2}, {"v", -2}});
  return tokens && *tokens != 16;
}

}  // namespace

TIKSIM_KERNEL(dsd_matmul, tik) {
  using enum Tokens::Storage;
  tik.summary("the second product of fixed sparse attention: y = weights x v");
  using Topic = Advice::Topic;
  tik.remedies({
      {Topic::buffering, "With schedule=tuned, raise l1_buffers.", Buffer::L1},
      {Topic::idle_cores, "With schedule=tuned, raise cores."},
  });
  const bool row_wise =
      tik.param("layout", files_are_row_major(tik) ? "rows" : "fractals",
                "MindSpore's device layouts, or row-major tensors", {"fractals", "rows"}) == "rows";
  Dims dims = declare_dims(tik, {kBlock, 65536, kBlock}, row_wise);
  dims.dtype = type_param(tik, "dtype", DType::f16, "the type of every tensor",
                          {DType::f16, DType::bf16}, {"v", "w1", "w2"});
  require_type(tik, dims.dtype);
  const bool tuned = tik.param("schedule", "tuned", "ours, or that of MindSpore's kernel",
                               {"tuned", "reference"}) == "tuned";
  const Index cores = tik.param("cores", tik.chip().cube_cores, "tuned: cores that take part",
                                {1, tik.chip().cube_cores});
  const CubePlan plan = declare_dsd_plan(tik, dims, cores);
  require_bounded_work(tik, dims, dims.keys());
  if (tuned) require_dsd_plan(tik, dims, plan);
  const auto launch = [&](const Tokens& y, const Sparse& weights, const Tokens& v) {
    tuned ? launch_tuned_schedule(tik, y, weights, v, plan, cores)
          : launch_original_schedule(tik, y, weights, v);
  };

  const Sparse weights = row_wise ? Sparse::input_in_rows(tik, dims, {"w1", "w2"})
                                  : Sparse::input(tik, dims, {"w1", "w2"});
  const Tokens v = Tokens::input(tik, dims, "v", row_wise ? in_rows : like_v);
  const Tokens y = Tokens::output(tik, dims, "y", row_wise ? in_rows : like_y);
  if (row_wise) {  // A unified core needs the host to convert them.
    Sparse loadable = weights;
    loadable.heads = {cube_input(tik, row_major(weights.local), Side::a),
                      cube_input(tik, row_major(weights.global), Side::a)};
    const Matrix values = cube_input(tik, row_major(v.tensor()), Side::b);
    const CubeOutput result(tik, row_major(y.tensor()));
    launch(y.stored_as(result.matrix()), loadable, v.stored_as(values));
    result.finish();
  } else {
    launch(y, weights, v);
  }
  expect_dsd(tik, y, weights, v);
}

}  // namespace tiksim::attention
