// y = softmax(scale q x kT) x v over the keys that a pattern allows, without storing the weights.
// Each step passes through four stages, on the cube and the vector unit in turn:
//
//     scores = k x qT    weights = exp(scores - max)    values = vT x weights    y += values
#include <algorithm>
#include <cmath>

#include "attention/host_reference.hpp"
#include "attention/online_softmax.hpp"

namespace tiksim::attention {
namespace {

constexpr DType kHalf = DType::f16;
constexpr Index kScoreCopies = 2;
constexpr double kMaxScale = 1e6;

/// Keys, or dimensions, by a block of queries. L0C holds all of a step's tiles where it can.
constexpr Tiling kTiling{.m = 128,
                         .n = kBlock,
                         .k = 128,
                         .l1_ka = 128,
                         .l1_kb = 128,
                         .l1_buffers = 4,
                         .accumulators = 8};

struct Problem {
  Dims dims;
  Pattern pattern = Pattern::fixed;
  double scale = 1;
  Index step_keys = 0;
  Index resident = 0;  ///< Heads whose global keys and values stay in L1.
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
        queries_(core, "queries", kHalf, kBlock, problem.dims.dim, 2),
        global_keys_(global_space(core, "global_keys")),
        global_values_(global_space(core, "global_values")) {}

  void score(const Step& step) {
    if (step.keys == 0) return;
    const Matrix rows = problem_.q.member(step.head).row_block(step.queries.begin, kBlock);
    const Matrix queries = queries_.hold(rows.t(), Side::b);
    links_.scores.send(step.keys, step.queries.size, [&](const Matrix& scores) {
      Index row = 0;
      for (const KeyRun& run : step.runs) {
        gemm_.multiply(scores.row_block(row, run.keys.size),
                       tokens(problem_.k, global_keys_, step.head, run), queries);
        row += run.keys.size;
      }
    });
  }

  void weigh_values(const Step& step) {
    if (step.keys == 0) return;
    links_.weights.receive(step.keys, step.queries.size, [&](const Matrix& weights) {
      std::vector<Term> terms;
      Index row = 0;
      for (const KeyRun& run : step.runs) {
        terms.push_back({tokens(problem_.v, global_values_, step.head, run).t(),
                         weights.row_block(row, run.keys.size)});
        row += run.keys.size;
      }
      links_.values.send(problem_.dims.dim, step.queries.size,
                         [&](const Matrix& values) { gemm_.multiply(values, terms); });
    });
  }

 private:
  Resident global_space(Core& core, std::string_view name) const {
    return {core, name, kHalf, problem_.dims.global_keys(), problem_.dims.dim, problem_.resident};
  }

  Matrix tokens(const Matrix& all, Resident& global, Index head, const KeyRun& run) const {
    Matrix own = all.member(head);
    if (run.global) own = global.hold(own.strips(problem_.dims.strip(head), 4), Side::a);
    return own.row_block(run.keys.begin, run.keys.size);
  }

  const Problem& problem_;
  Links& links_;
  BlockGemm gemm_;
  Resident queries_;
  Resident global_keys_;
  Resident global_values_;
};

/// A block's vector cores share its queries. One that is left with none still takes its turns.
class VectorStages {
 public:
  VectorStages(Core& core, const Problem& problem, Links& links)
      : core_(core),
        problem_(problem),
        links_(links),
        softmax_(core, kBlock / vectors_per_block(core.chip()), problem.step_keys, problem.dims.dim,
                 problem.scale,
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

/// Each stage works one step behind the one before it, so none waits for another.
void run_pipeline(Core& core, const Problem& problem, Links& links) {
  std::optional<CubeStages> cube;
  std::optional<VectorStages> vector;
  if (core.has_cube()) cube.emplace(core, problem, links);
  if (core.has_vector()) vector.emplace(core, problem, links);

  KeyWalk walk(core, problem.dims, problem.pattern, problem.index, problem.step_keys);
  std::array<std::optional<Step>, 4> stage{walk.next()};
  while (stage[0] || stage[1] || stage[2] || stage[3]) {
    if (vector && stage[1]) vector->weigh(*stage[1]);
    if (vector && stage[3]) vector->accumulate(*stage[3]);
    if (cube && stage[0]) cube->score(*stage[0]);
    if (cube && stage[2]) cube->weigh_values(*stage[2]);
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

/// Declares tile_keys, and decides what stays in L1.
void plan_buffers(Tik& tik, Problem& problem) {
  const Chip& chip = tik.chip();
  const Dims& dims = problem.dims;
  Index usual = 512;
  while (usual > kBlock && ub_bytes(chip, usual, dims.dim) > chip.usable(Buffer::UB))
    usual -= usual > kTiling.m ? kTiling.m : kBlock;
  problem.step_keys = tik.param("tile_keys", usual, "keys of one step of the online softmax",
                                {kBlock, 960, kBlock});
  tik.tunable("tile_keys",
              {Index{128}, Index{256}, Index{320}, Index{384}, Index{448}, Index{512}});

  const Index l1_bytes = kTiling.l1_bytes(kHalf) + 2 * kBlock * dims.dim * size_of(kHalf) +
                         VectorToCube::l1_bytes(chip, problem.step_keys * kBlock);
  require_tiling(tik, kHalf, kTiling);
  require_room(tik, Buffer::L1, l1_bytes, "a step's operands", "Lower tile_keys or dim");
  require_room(tik, Buffer::UB, ub_bytes(chip, problem.step_keys, dims.dim),
               "a step's scores and values", "Lower tile_keys or dim");
  if (problem.pattern != Pattern::fixed) return;
  problem.resident = Resident::copies_within((chip.usable(Buffer::L1) - l1_bytes) / 2, kHalf,
                                             dims.global_keys(), dims.dim);
}

Gm<> declare_block_mask(Tik& tik, const Dims& dims) {
  const auto quarter_and_diagonal = [blocks = dims.blocks()](Array& mask, Random& random) {
    for (Index i = 0; i < mask.size(); ++i)
      mask.set(i, random.uniform() < 0.25 || i / blocks % blocks == i % blocks ? 1 : 0);
  };
  return tik.input(DType::u8, "block_mask", {dims.heads, dims.blocks(), dims.blocks()},
                   {.generate = quarter_and_diagonal});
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
  plan_buffers(tik, problem);
  require_bounded_work(tik, dims, problem.pattern == Pattern::fixed ? dims.keys() : dims.seq);

  const Shape shape{dims.batch, dims.heads, dims.seq, dims.dim};
  const std::array qkv{tik.input(kHalf, "q", shape), tik.input(kHalf, "k", shape),
                       tik.input(kHalf, "v", shape)};
  const Gm<> block_mask =
      problem.pattern == Pattern::blocks ? declare_block_mask(tik, dims) : Gm<>();
  const Gm<> y = tik.output(kHalf, "y", shape);
  problem.q = cube_input(tik, row_major(qkv[0]), Side::a);
  problem.k = cube_input(tik, row_major(qkv[1]), Side::a);
  problem.v = cube_input(tik, row_major(qkv[2]), Side::a);
  problem.y = row_major(y);
  if (block_mask) problem.index = index_blocks(tik, dims, block_mask);

  const Index blocks = std::min(tik.chip().cube_cores, dims.all_blocks());
  const Channel scores(tik, "scores", DType::f32, problem.step_keys * kBlock, blocks, 0);
  const Channel weights(tik, "weights", kHalf, problem.step_keys * kBlock, blocks, 1);
  const Channel values(tik, "values", DType::f32, dims.dim * kBlock, blocks, 2);
  tik.launch(both_units(tik.chip()), blocks, [&](Core& core) {
    Links links{{core, scores, kScoreCopies}, {core, weights}, {core, values, 1}};
    run_pipeline(core, problem, links);
  });
  expect_attention(tik, dims, y, qkv, problem.scale, pattern, block_mask);
}

}  // namespace tiksim::attention
