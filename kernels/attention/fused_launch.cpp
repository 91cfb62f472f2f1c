#include "attention/fused_launch.hpp"

#include <algorithm>

#include "attention/online_softmax.hpp"

namespace tiksim::attention {
namespace {

constexpr Index kScoreCopies = 2;
constexpr Index kQueryCopies = 2;

struct Links {
  CubeToVector scores;
  VectorToCube weights;
  CubeToVector values;
};

class CubeStages {
 public:
  CubeStages(Core& core, const FusedProblem& problem, Links& links)
      : problem_(problem),
        links_(links),
        gemm_(core, DType::f16, kFusedTiling),
        q_(core, "queries", DType::f16, kBlock, problem.dims.dim, kQueryCopies),
        k_(core, "keys", problem.k, problem.dims, problem.feed),
        v_(core, "values", problem.v, problem.dims, problem.feed) {}

  /// Loads what the next `score` multiplies.
  void fetch(const Step& step) {
    if (step.keys == 0) return;
    const Matrix rows = problem_.q.member(step.head).row_block(step.queries.begin, kBlock);
    queries_ = q_.hold(rows.t(), Side::b);
    keys_ = k_.fetch(step);
  }

  void score(const Step& step) {
    if (step.keys == 0) return;
    links_.scores.send(step.keys, step.queries.size, [&](const Matrix& scores) {
      Index row = 0;
      for (const Matrix& keys : keys_) {
        gemm_.multiply(scores.row_block(row, keys.rows()), keys, queries_);
        row += keys.rows();
      }
    });
  }

  void weigh_values(const Step& step) {
    if (step.keys == 0) return;
    const std::vector<Matrix> parts = v_.fetch(step);
    const Matrix weights = links_.weights.receive(step.keys, step.queries.size);
    std::vector<Term> terms;
    Index row = 0;
    for (const Matrix& values : parts) {
      terms.push_back({values.t(), weights.row_block(row, values.rows())});
      row += values.rows();
    }
    links_.values.send(problem_.dims.dim, step.queries.size,
                       [&](const Matrix& values) { gemm_.multiply(values, terms); });
  }

 private:
  const FusedProblem& problem_;
  Links& links_;
  BlockGemm gemm_;
  Resident q_;
  KeyFeed k_;
  KeyFeed v_;
  Matrix queries_;
  std::vector<Matrix> keys_;
};

/// A block's vector cores share its queries. One that is left with none still takes its turns.
class VectorStages {
 public:
  VectorStages(Core& core, const FusedProblem& problem, Links& links)
      : core_(core),
        problem_(problem),
        links_(links),
        softmax_(core, kBlock / vectors_per_block(core.chip()), problem.feed.step_keys,
                 problem.dims.dim, problem.scale,
                 problem.pattern == Pattern::causal || problem.pattern == Pattern::fixed) {}

  void weigh(const Step& step) {
    if (step.keys == 0) return;
    const Extent own = vector_share(core_, step.queries.size, 16);
    Matrix tile = links_.scores.receive(step.keys, step.queries.size, {0, step.keys}, own);
    if (own.size > 0) tile = softmax_.weigh(step, tile, step.queries.begin + own.begin);
    links_.weights.send(step.keys, step.queries.size, 0, own.begin, tile);
  }

  void accumulate(const Step& step) {
    const Index dim = problem_.dims.dim;
    const Extent own = vector_share(core_, step.queries.size, 16);
    const Matrix y =
        problem_.y.member(step.head).row_block(step.queries.begin + own.begin, own.size);
    if (step.keys == 0) return softmax_.store_zeros(y);
    const Matrix values = links_.values.receive(dim, step.queries.size, {0, dim}, own);
    if (own.size > 0) softmax_.accumulate(step, values, y);
  }

 private:
  Core& core_;
  const FusedProblem& problem_;
  Links& links_;
  OnlineSoftmax softmax_;
};

/// Each stage works one step behind the one before it, so none waits for another. A turn's loads
/// into L1 go back to back and the last is needed first, so together they pay GM's latency once.
void run_pipeline(Core& core, const FusedProblem& problem, Links& links) {
  std::optional<CubeStages> cube;
  std::optional<VectorStages> vector;
  if (core.has_cube()) cube.emplace(core, problem, links);
  if (core.has_vector()) vector.emplace(core, problem, links);

  KeyWalk walk(core, problem.dims, problem.pattern, problem.index, problem.feed.step_keys);
  std::array<std::optional<Step>, 5> stage{walk.next()};
  while (std::ranges::any_of(stage, [](const auto& step) { return step.has_value(); })) {
    if (vector && stage[2]) vector->weigh(*stage[2]);
    if (vector && stage[4]) vector->accumulate(*stage[4]);
    if (cube && stage[1]) cube->score(*stage[1]);
    if (cube && stage[0]) cube->fetch(*stage[0]);
    if (cube && stage[3]) cube->weigh_values(*stage[3]);
    std::shift_right(stage.begin(), stage.end(), 1);
    stage[0] = walk.next();
  }
  links.scores.finish();
  links.weights.finish();
  links.values.finish();
}

}  // namespace

Index fused_ub_bytes(const Chip& chip, Index step_keys, Index dim) {
  return CubeToVector::ub_bytes(chip, DType::f32, step_keys * kBlock, kScoreCopies) +
         CubeToVector::ub_bytes(chip, DType::f32, dim * kBlock, 1) +
         OnlineSoftmax::ub_bytes(kBlock / vectors_per_block(chip), step_keys, dim);
}

Index fused_l1_bytes(const Dims& dims, const KeyFeed::Plan& feed) {
  return kQueryCopies * kBlock * dims.dim * size_of(DType::f16) + 2 * feed.l1_bytes(dims) +
         VectorToCube::l1_bytes(feed.step_keys * kBlock);
}

void launch_fused(Tik& tik, const FusedProblem& problem) {
  const Dims& dims = problem.dims;
  const Index blocks = std::min(tik.chip().cube_cores, dims.all_blocks());
  const Channel scores(tik, "scores", DType::f32, problem.feed.step_keys * kBlock, blocks, 0);
  const Channel weights(tik, "weights", DType::f16, problem.feed.step_keys * kBlock, blocks, 1);
  const Channel values(tik, "values", DType::f32, dims.dim * kBlock, blocks, 2);
  tik.launch(both_units(tik.chip()), blocks, [&](Core& core) {
    Links links{{core, scores, kScoreCopies}, {core, weights}, {core, values, 1}};
    run_pipeline(core, problem, links);
  });
}

}  // namespace tiksim::attention
