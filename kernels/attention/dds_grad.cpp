// The gradients of p = softmax(z), z = q x kT + mask. With dz = p (dp - rowsum(p dp)), they are
// dq = dz x k and dk = dzT x q.
#include <algorithm>

#include "attention/host_reference.hpp"
#include "attention/products.hpp"
#include "attention/row_plan.hpp"

namespace tiksim::attention {
namespace {

/// The vector unit's part, in f32.
class SoftmaxGradient {
 public:
  SoftmaxGradient(Core& core, const Dims& dims, const RowPlan& plan)
      : core_(core),
        rows_(plan.rows),
        keys_(dims.keys()),
        chunk_(std::min(plan.chunk, keys_)),
        p_(core.ring<Buffer::UB, half>("p", {rows_, keys_}, plan.copies)),
        dp_(core.ring<Buffer::UB, half>("dp", {rows_, keys_}, plan.copies)),
        wide_(core.ub<float>("wide", {rows_, chunk_})),
        wide_p_(core.ub<float>("wide_p", {rows_, chunk_})),
        row_sums_(core.ub<float>("row_sums", {per_row_size(rows_)})) {}

  void run(const SparseRows& dz, const SparseRows& p_rows, const SparseRows& dp_rows) {
    const Matrix p = load_rows(p_.next(), p_rows);
    const Matrix dp = load_rows(dp_.next(), dp_rows);
    const Matrix wide = tiled(wide_, rows_, chunk_);
    const auto count = [&](Index key) { return rows_ * std::min(chunk_, keys_ - key); };

    fill(core_, wide_, 0, count(0));
    for (Index key = 0; key < keys_; key += chunk_)
      lanewise(core_, &Core::vmla, wide_, p.ub(0, key), dp.ub(0, key), count(key));
    reduce_rows(core_, &Core::vadd, row_sums_, wide);

    for (Index key = 0; key < keys_; key += chunk_) {  // dz takes the place of dp.
      convert(core_, wide_, dp.ub(0, key), count(key));
      convert(core_, wide_p_, p.ub(0, key), count(key));
      apply_rows(core_, &Core::vsub, wide.col_block(0, keys_ - key), row_sums_);
      lanewise(core_, &Core::vmul, wide_, wide_, wide_p_, count(key));
      convert(core_, dp.ub(0, key), wide_, count(key));
    }
    copy(core_, dz.local, split_keys(dp).local);
    copy(core_, dz.global, split_keys(dp).global);
  }

 private:
  Matrix load_rows(Ub<> space, const SparseRows& rows) {
    const Matrix joined = tiled(space, rows_, keys_);
    copy(core_, split_keys(joined).local, rows.local);
    copy(core_, split_keys(joined).global, rows.global);
    return joined;
  }

  Core& core_;
  Index rows_;
  Index keys_;
  Index chunk_;
  Ring<Buffer::UB, half> p_;
  Ring<Buffer::UB, half> dp_;
  Tensor<Buffer::UB, float> wide_;
  Tensor<Buffer::UB, float> wide_p_;
  Tensor<Buffer::UB, float> row_sums_;
};

}  // namespace

TIKSIM_KERNEL(dds_grad, tik) {
  using enum Tokens::Storage;
  const Chip& chip = tik.chip();
  tik.summary("the gradients of dds_matmul, for its queries and its keys");
  tik.remedies({});  // No parameter changes the schedule.
  const Dims dims = declare_dims(tik);
  require_bounded_work(tik, dims, dims.keys());
  // A unified core drains a block of dq through UB.
  const Index drained = chip.split ? 0 : kBlock * dims.dim * size_of(DType::f16);
  const RowPlan row_plan =
      plan_rows(tik, dims, {.copies = 2, .chunk_bytes = 8, .other_bytes = drained});
  const CubePlan cube_plan = WeightedSum::plan(chip, dims, WeightedSum::usual_tiling(chip, dims));
  cube_plan.require(tik, dims, "Lower dim");

  const auto like_weights = [keys = static_cast<double>(dims.keys())](Array& p, Random& random) {
    random.fill(p, 0, 2 / keys);
  };
  const Tokens q = Tokens::input(tik, dims, "q", like_q);
  const Tokens k = Tokens::input(tik, dims, "k", like_q);
  const Sparse p = Sparse::input(tik, dims, {"p_local", "p_global"}, {.generate = like_weights});
  const Sparse dp = Sparse::input(tik, dims, {"dp_local", "dp_global"});
  const Tokens dq = Tokens::output(tik, dims, "dq", like_q);
  const Tokens dk = Tokens::output(tik, dims, "dk", like_v);
  const Sparse dz = Sparse::workspace(tik, dims, {"dz_local", "dz_global"});

  const QueryJobs jobs(dims, kBlock);
  tik.launch(both_units(chip), std::min(chip.cube_cores, jobs.size()), [&](Core& core) {
    Turns turns(core, Unit::vector, 4, 0);
    std::optional<SoftmaxGradient> gradient;
    std::optional<WeightedSum> sum;
    if (core.has_vector()) gradient.emplace(core, dims, row_plan);
    if (core.has_cube()) sum.emplace(core, dims, cube_plan, Source::current());

    // The vector unit works one block ahead of the cube.
    const Extent own = block_share(core, jobs.size());
    for (Index job = own.begin; job <= own.end(); ++job) {
      if (gradient && job < own.end()) {
        turns.produce([&] {
          const Extent part = vector_share(core, kBlock, 16);
          for (Index row = part.begin; row < part.end(); row += row_plan.rows) {
            const auto rows_of = [&](const Sparse& all) {
              return all.of(jobs[job].head, jobs[job].block).row_block(row, row_plan.rows);
            };
            gradient->run(rows_of(dz), rows_of(p), rows_of(dp));
          }
        });
      }
      if (sum && job > own.begin) {
        turns.consume([&] {
          const auto [head, block, row] = jobs[job - 1];
          sum->multiply(dq, dz, k, head, block, row);
        });
      }
    }
    turns.finish();
  });
  launch_sum_over_queries(tik, dk, dz, q);
  expect_dds_grad(tik, dq, dk, q, k, p, dp);
}

}  // namespace tiksim::attention
