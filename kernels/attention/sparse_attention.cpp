// y = softmax(scale q x kT) x v over the keys that a pattern allows, without storing the weights.
// Each step passes through four stages, on the cube and the vector unit in turn:
//
//     scores = k x qT    weights = exp(scores - max)    values = vT x weights    y += values
#include <algorithm>
#include <cmath>

#include "attention/host_reference.hpp"
#include "attention/key_feed.hpp"
#include "attention/online_softmax.hpp"

namespace tiksim::attention {
namespace {

constexpr DType kHalf = DType::f16;
constexpr Index kScoreCopies = 2;
constexpr Index kQueryCopies = 2;
constexpr double kMaxScale = 1e6;

/// Keys, or dimensions, by a block of queries. Operands reach L1 a whole step at a time, so the
/// products need none of their own. L0C holds all of a step's tiles where it can.
constexpr Tiling kTiling{
    .m = 128, .n = kBlock, .k = 128, .l1_ka = 128, .l1_kb = 128, .accumulators = 8};

struct Problem {
  Dims dims;
  Pattern pattern = Pattern::fixed;
  double scale = 1;
  KeyFeed::Plan feed;
  Matrix q;
  Matrix k;
  Matrix v;
  Matrix y;
  BlockIndex index;
};

struct Links {
  CubeToVector scores;
  VectorToCube weights;
  CubeToVector values;
};

class CubeStages {
 public:
  CubeStages(Core& core, const Problem& problem, Links& links)
      : problem_(problem),
        links_(links),
        gemm_(core, kHalf, kTiling),
        q_(core, "queries", kHalf, kBlock, problem.dims.dim, kQueryCopies),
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
  const Problem& problem_;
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
  VectorStages(Core& core, const Problem& problem, Links& links)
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
  const Problem& problem_;
  Links& links_;
  OnlineSoftmax softmax_;
};

/// Each stage works one step behind the one before it, so none waits for another. A turn's loads
/// into L1 go back to back and the last is needed first, so together they pay GM's latency once.
void run_pipeline(Core& core, const Problem& problem, Links& links) {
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

Index ub_bytes(const Chip& chip, Index step_keys, Index dim) {
  return CubeToVector::ub_bytes(chip, DType::f32, step_keys * kBlock, kScoreCopies) +
         CubeToVector::ub_bytes(chip, DType::f32, dim * kBlock, 1) +
         OnlineSoftmax::ub_bytes(kBlock / vectors_per_block(chip), step_keys, dim);
}

Index l1_bytes(const Dims& dims, const KeyFeed::Plan& feed) {
  return kQueryCopies * kBlock * dims.dim * size_of(kHalf) + 2 * feed.l1_bytes(dims) +
         VectorToCube::l1_bytes(feed.step_keys * kBlock);
}

/// Declares tile_keys, and decides what stays in L1.
KeyFeed::Plan plan_buffers(Tik& tik, const Dims& dims, Pattern pattern) {
  const Chip& chip = tik.chip();
  const auto fits_l1 = [&](const KeyFeed::Plan& feed) {
    return l1_bytes(dims, feed) <= chip.usable(Buffer::L1);
  };
  const auto plan_for = [&](Index step_keys) {
    KeyFeed::Plan feed{step_keys, pattern == Pattern::fixed ? 2 : 0};
    while (feed.resident > 0 && !fits_l1(feed)) --feed.resident;
    return feed;
  };
  Index usual = 512;
  while (usual > kBlock &&
         (ub_bytes(chip, usual, dims.dim) > chip.usable(Buffer::UB) || !fits_l1(plan_for(usual)))) {
    usual -= kBlock;
  }
  const KeyFeed::Plan feed = plan_for(tik.param(
      "tile_keys", usual, "keys of one step of the online softmax", {kBlock, 960, kBlock}));
  tik.tunable("tile_keys",
              {Index{128}, Index{192}, Index{256}, Index{320}, Index{384}, Index{448}, Index{512}});

  require_tiling(tik, kHalf, kTiling);
  require_room(tik, Buffer::UB, ub_bytes(chip, feed.step_keys, dims.dim),
               "a step's scores and values", "Lower tile_keys or dim");
  require_room(tik, Buffer::L1, l1_bytes(dims, feed), "a step's operands",
               "Lower tile_keys or dim");
  return feed;
}

/// Tests false for the patterns that have none.
Gm<> declare_block_mask(Tik& tik, const Dims& dims, Pattern pattern) {
  const Shape shape{dims.heads, dims.blocks(), dims.blocks()};
  if (pattern != Pattern::blocks) {
    if (tik.optional_input(DType::u8, "block_mask", shape))
      tik.refuse("block_mask is given, but the pattern does not use it. Set pattern=blocks");
    return {};
  }
  const auto quarter_and_diagonal = [blocks = dims.blocks()](Array& mask, Random& random) {
    for (Index i = 0; i < mask.size(); ++i)
      mask.set(i, random.uniform() < 0.25 || i / blocks % blocks == i % blocks ? 1 : 0);
  };
  return tik.input(DType::u8, "block_mask", shape, {.generate = quarter_and_diagonal});
}

}  // namespace

TIKSIM_KERNEL(sparse_attention, tik) {
  tik.summary("fused attention with an online softmax, skipping the blocks that a pattern masks");
  Problem problem;
  const Dims dims = problem.dims = declare_dims(tik, {1, 131072});
  const std::vector<std::string> patterns{"dense", "causal", "fixed", "blocks"};
  const std::string pattern = tik.param("pattern", "fixed", "which keys a query sees", patterns);
  problem.pattern = static_cast<Pattern>(std::ranges::find(patterns, pattern) - patterns.begin());
  problem.scale = tik.param("scale", 1 / std::sqrt(static_cast<double>(dims.dim)),
                            "multiplies the scores; 1/sqrt(dim) by default");
  if (!(std::abs(problem.scale) <= kMaxScale)) tik.refuse("scale must be from -1e6 to 1e6");
  tik.require(Op::vexp, DType::f32);
  tik.require(Op::vdiv, DType::f32);
  problem.feed = plan_buffers(tik, dims, problem.pattern);
  require_bounded_work(tik, dims, problem.pattern == Pattern::fixed ? dims.keys() : dims.seq);

  const Shape shape{dims.batch, dims.heads, dims.seq, dims.dim};
  const std::array qkv{tik.input(kHalf, "q", shape), tik.input(kHalf, "k", shape),
                       tik.input(kHalf, "v", shape)};
  const Gm<> block_mask = declare_block_mask(tik, dims, problem.pattern);
  const Gm<> y = tik.output(kHalf, "y", shape);
  problem.q = cube_input(tik, row_major(qkv[0]), Side::a);
  problem.k = cube_input(tik, row_major(qkv[1]), Side::a);
  problem.v = cube_input(tik, row_major(qkv[2]), Side::a);
  problem.y = row_major(y);
  if (block_mask) problem.index = index_blocks(tik, dims, block_mask);

  const Index blocks = std::min(tik.chip().cube_cores, dims.all_blocks());
  const Channel scores(tik, "scores", DType::f32, problem.feed.step_keys * kBlock, blocks, 0);
  const Channel weights(tik, "weights", kHalf, problem.feed.step_keys * kBlock, blocks, 1);
  const Channel values(tik, "values", DType::f32, dims.dim * kBlock, blocks, 2);
  tik.launch(both_units(tik.chip()), blocks, [&](Core& core) {
    Links links{{core, scores, kScoreCopies}, {core, weights}, {core, values, 1}};
    run_pipeline(core, problem, links);
  });
  expect_attention(tik, dims, y, qkv, problem.scale, pattern, block_mask);
}

}  // namespace tiksim::attention
