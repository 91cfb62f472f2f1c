// y = softmax(scale q x kT) x v over the keys that a pattern allows, without storing the weights.
#include <algorithm>
#include <cmath>

#include "attention/fused_launch.hpp"
#include "attention/host_reference.hpp"

namespace tiksim::attention {
namespace {

constexpr double kMaxScale = 1e6;

/// Declares tile_keys, and decides what stays in L1.
KeyFeed::Plan plan_buffers(Tik& tik, const Dims& dims, Pattern pattern) {
  const Chip& chip = tik.chip();
  const auto fits_l1 = [&](const KeyFeed::Plan& feed) {
    return fused_l1_bytes(dims, feed) <= chip.usable(Buffer::L1);
  };
  const auto plan_for = [&](Index step_keys) {
    KeyFeed::Plan feed{step_keys, pattern == Pattern::fixed ? 2 : 0};
    while (feed.resident > 0 && !fits_l1(feed)) --feed.resident;
    return feed;
  };
  Index usual = 512;
  while (usual > kBlock && (fused_ub_bytes(chip, usual, dims.dim) > chip.usable(Buffer::UB) ||
                            !fits_l1(plan_for(usual)))) {
    usual -= kBlock;
  }
  const KeyFeed::Plan feed = plan_for(tik.param(
      "tile_keys", usual, "keys of one step of the online softmax", {kBlock, 960, kBlock}));
  tik.tunable("tile_keys",
              {Index{128}, Index{192}, Index{256}, Index{320}, Index{384}, Index{448}, Index{512}});

  require_tiling(tik, DType::f16, kFusedTiling, kFixedTiles);
  require_room(tik, Buffer::UB, fused_ub_bytes(chip, feed.step_keys, dims.dim),
               "a step's scores and values", "Lower tile_keys or dim");
  require_room(tik, Buffer::L1, fused_l1_bytes(dims, feed), "a step's operands",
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
  FusedProblem problem;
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
  const std::array qkv{tik.input(DType::f16, "q", shape), tik.input(DType::f16, "k", shape),
                       tik.input(DType::f16, "v", shape)};
  const Gm<> block_mask = declare_block_mask(tik, dims, problem.pattern);
  const Gm<> y = tik.output(DType::f16, "y", shape);
  problem.q = cube_input(tik, row_major(qkv[0]), Side::a);
  problem.k = cube_input(tik, row_major(qkv[1]), Side::a);
  problem.v = cube_input(tik, row_major(qkv[2]), Side::a);
  problem.y = row_major(y);
  if (block_mask) problem.index = index_blocks(tik, dims, block_mask);

  launch_fused(tik, problem);
  expect_attention(tik, dims, y, qkv, problem.scale, pattern, block_mask);
}

}  // namespace tiksim::attention
