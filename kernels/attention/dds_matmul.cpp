// The first step of sparse attention: p = softmax(q x kT + mask), over each query's keys.
#include <algorithm>

#include "attention/host_reference.hpp"
#include "attention/products.hpp"
#include "attention/row_plan.hpp"

namespace tiksim::attention {
namespace {

/// The vector unit's part, in f32.
class MaskedSoftmax {
 public:
  MaskedSoftmax(Core& core, const RowPlan& plan)
      : core_(core),
        chunk_(plan.chunk),
        row_values_(per_row_size(plan.rows)),
        masks_(core.ring<Buffer::UB, float>("mask", {plan.rows, plan.chunk}, 2)),
        weights_(core.ring<Buffer::UB, half>("weights", {plan.rows, plan.chunk}, 2)),
        statistic_(core.ub<float>("statistic", {row_values_})),
        lowest_(core.ub<float>("lowest", {row_values_})),
        ones_(core.ub<float>("ones", {row_values_})) {
    fill(core, lowest_, kLowestMaximum, row_values_);
    fill(core, ones_, 1, row_values_);
  }

  void run(const SparseRows& p, const Matrix& scores, const SparseRows& mask) {
    const SparseRows parts = split_keys(scores);
    add_mask(parts.local, mask.local);
    add_mask(parts.global, mask.global);

    reduce_rows(core_, &Core::vmax, statistic_, scores);
    lanewise(core_, &Core::vmax, statistic_, statistic_, lowest_, row_values_);
    apply_rows(core_, &Core::vsub, scores, statistic_);
    lanewise(core_, &Core::vexp, scores.ub(), scores.ub(), scores.rows() * scores.cols());

    // A sum is at least 1, unless every key is masked out; then the weights stay 0.
    reduce_rows(core_, &Core::vadd, statistic_, scores);
    lanewise(core_, &Core::vmax, statistic_, statistic_, ones_, row_values_);
    lanewise(core_, &Core::vdiv, statistic_, ones_, statistic_, row_values_);
    apply_rows(core_, &Core::vmul, scores, statistic_);

    store(p.local, parts.local);
    store(p.global, parts.global);
  }

 private:
  void add_mask(const Matrix& scores, const Matrix& mask) {
    for (Index key = 0; key < scores.cols(); key += chunk_) {
      const Matrix part = mask.col_block(key, chunk_);
      const Matrix loaded = tiled(masks_.next(), part.rows(), part.cols());
      copy(core_, loaded, part);
      lanewise(core_, &Core::vadd, scores.ub(0, key), scores.ub(0, key), loaded.ub(),
               part.rows() * part.cols());
    }
  }

  void store(const Matrix& p, const Matrix& weights) {
    for (Index key = 0; key < p.cols(); key += chunk_) {
      const Matrix part = p.col_block(key, chunk_);
      const Matrix narrow = tiled(weights_.next(), part.rows(), part.cols());
      convert(core_, narrow.ub(), weights.ub(0, key), part.rows() * part.cols());
      copy(core_, part, narrow);
    }
  }

  Core& core_;
  Index chunk_;
  Index row_values_;
  Ring<Buffer::UB, float> masks_;
  Ring<Buffer::UB, half> weights_;
  Tensor<Buffer::UB, float> statistic_;
  Tensor<Buffer::UB, float> lowest_;
  Tensor<Buffer::UB, float> ones_;
};

}  // namespace

TIKSIM_KERNEL(dds_matmul, tik) {
  using enum Tokens::Storage;
  const Chip& chip = tik.chip();
  tik.summary("the weights of fixed sparse attention: softmax(q x kT + mask)");
  tik.remedies({});  // No parameter changes the schedule.
  const Dims dims = declare_dims(tik);
  tik.require(Op::vexp, DType::f32);
  tik.require(Op::vdiv, DType::f32);
  require_bounded_work(tik, dims, dims.keys());
  const RowPlan row_plan = plan_rows(tik, dims, {.copies = chip.split ? 2 : 1, .chunk_bytes = 12});
  const Index rows = row_plan.rows * vectors_per_block(chip);
  const CubePlan cube_plan = SampledProduct::plan(tik, dims, rows);

  const Tokens q = Tokens::input(tik, dims, "q", like_q);
  const Tokens k = Tokens::input(tik, dims, "k", like_q);
  const Masks masks(tik, dims);
  const Sparse p = Sparse::output(tik, dims, {"p_local", "p_global"});

  const QueryJobs jobs(dims, rows);
  const Index blocks = std::min(jobs.size(), chip.cube_cores);
  const Channel channel(tik, "scores", DType::f32, rows * dims.keys(), blocks, 0);

  tik.launch(both_units(chip), blocks, [&](Core& core) {
    CubeToVector scores(core, channel, row_plan.copies);
    std::optional<SampledProduct> product;
    std::optional<MaskedSoftmax> softmax;
    if (core.has_cube()) product.emplace(core, dims, cube_plan, Source::current());
    if (core.has_vector()) softmax.emplace(core, row_plan);

    // The cube works one job ahead of the vector unit.
    const Extent own = block_share(core, jobs.size());
    for (Index job = own.begin; job <= own.end(); ++job) {
      if (softmax && job > own.begin) {
        const auto [head, block, row] = jobs[job - 1];
        const Extent part = vector_share(core, rows, 16);
        softmax->run(p.of(head, block).row_block(row + part.begin, part.size),
                     scores.receive(rows, dims.keys(), part, {0, dims.keys()}),
                     masks.of(head, block).row_block(row + part.begin, part.size));
      }
      if (product && job < own.end()) {
        scores.send(rows, dims.keys(), [&](const Matrix& slot) {
          const auto [head, block, row] = jobs[job];
          product->multiply(split_keys(slot), q, k, head, block, row);
        });
      }
    }
    scores.finish();
  });
  expect_dds(tik, p, q, k, masks);
}

}  // namespace tiksim::attention
