// The launch of sparse_attention.
// Each step passes through four stages, on the cube and the vector unit in turn:
//
//     scores = k x qT    weights = exp(scores - max)    values = vT x weights    y += values
#pragma once

#include "attention/key_feed.hpp"

namespace tiksim::attention {

/// Keys, or dimensions, by a block of queries. Operands reach L1 a whole step at a time, so the
/// products need none of their own. L0C holds all of a step's tiles where it can.
inline constexpr Tiling kFusedTiling{
    .m = 128, .n = kBlock, .k = 128, .l1_ka = 128, .l1_kb = 128, .accumulators = 8};

struct FusedProblem {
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

/// What the launch takes of each buffer.
Index fused_ub_bytes(const Chip& chip, Index step_keys, Index dim);
Index fused_l1_bytes(const Dims& dims, const KeyFeed::Plan& feed);

void launch_fused(Tik& tik, const FusedProblem& problem);

}  // namespace tiksim::attention
