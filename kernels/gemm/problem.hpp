// The sizes and operands that the four kernels share.
#pragma once

#include "tiksim/tiles.hpp"

namespace tiksim::gemm {

/// op(a) is m x k, and op(b) is k x n.
struct Problem {
  /// Declares `m`, `n`, `k`, `batch` and `batch_mode`. `modes` holds `none`, then the default for a
  /// batch, then any others. With `transposes` it declares `transa` and `transb` too.
  Problem(Tik& tik, const std::vector<std::string>& modes, bool transposes = false);

  /// As stored.
  Shape a_shape() const;
  Shape b_shape() const;
  Shape out_shape(const Shape& matrix) const;
  Shape out_shape() const { return out_shape({m, n}); }

  /// op() of a tensor that is shaped as a, or as b.
  tiles::Matrix as_a(const Gm<>& tensor) const;
  tiles::Matrix as_b(const Gm<>& tensor) const;

  Index m = 0;
  Index n = 0;
  Index k = 0;
  Index batch = 0;
  std::string mode;
  bool transa = false;
  bool transb = false;
};

/// Declares `accumulate`, and returns the factor of the gradients' initial values: 1 or 0.
float declare_accumulation(Tik& tik);

}  // namespace tiksim::gemm
