// What the user asks of quant_matmul, under the names of MASE's configurations.
#pragma once

#include "quant/format.hpp"
#include "tiksim/tiles/matrix.hpp"

namespace tiksim::quant {

struct Formats {
  /// Declares the keys of the chosen format, and no other's.
  explicit Formats(Tik& tik);

  Format x;
  Format y;
  Format out;  ///< An integer that rounds down, or unquantized.
};

/// x[..., m, k] x y[..., k, n], whose leading axes broadcast, as `members` products. Where y is one
/// matrix, the whole of x is one tall one.
struct Shapes {
  explicit Shapes(Tik& tik);

  /// The matrix of x, or of y, that goes into a product.
  Index x_member(Index member) const;
  Index y_member(Index member) const;

  Shape x;
  Shape y;
  Shape out;
  Index members = 0;
  Index m = 0;
  Index n = 0;
  Index k = 0;
};

}  // namespace tiksim::quant
