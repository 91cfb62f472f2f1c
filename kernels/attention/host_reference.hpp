// The family's host references, in double precision. Each declares what its outputs should hold.
#pragma once

#include "attention/layouts.hpp"

namespace tiksim::attention {

/// A row whose scores all lie far below this, as masks of -inf or the lowest f32 leave them, has no
/// key. Its weights are 0.
inline constexpr float kLowestMaximum = -1e38F;

void expect_dsd(Tik& tik, const Tokens& y, const Sparse& weights, const Tokens& v);
void expect_dds(Tik& tik, const Sparse& p, const Tokens& q, const Tokens& k, const Masks& masks);
void expect_dsd_grad(Tik& tik, const Sparse& dweights, const Tokens& dv, const Sparse& weights,
                     const Tokens& v, const Tokens& dy);
void expect_dds_grad(Tik& tik, const Tokens& dq, const Tokens& dk, const Tokens& q, const Tokens& k,
                     const Sparse& p, const Sparse& dp);

/// For row-major q, k, v and y. `pattern` and `block_mask` are the kernel's own.
void expect_attention(Tik& tik, const Dims& dims, const Gm<>& y, const std::array<Gm<>, 3>& qkv,
                      double scale, const std::string& pattern, const Gm<>& block_mask);

}  // namespace tiksim::attention
