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

HostMatrix gathered(const HostMatrix& all, const std::vector<Index>& rows);
void softmax_rows(HostMatrix& scores);
/// For a sum of `terms` products, one of whose factors was rounded to the other's type on the way.
Tolerance tolerance_after_rounding(Tik& tik, Index terms, const Gm<>& other_factor);

}  // namespace tiksim::attention
