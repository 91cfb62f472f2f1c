#pragma once

#include <vector>

#include "tiksim/tiles/copy.hpp"
#include "tiksim/tiles/cube.hpp"
#include "tiksim/tiles/tiling.hpp"

namespace tiksim::tiles {

/// One product of a sum. Each operand is in GM, or already in L1, and may be transposed.
struct Term {
  Matrix a;
  Matrix b;
  /// A term after the first may add to some columns only: those of `b`, from here on.
  Index first_col = 0;
};

/// The products of one core, pipelined from GM through L1 and L0 to the cube. Its buffers keep
/// taking turns from one call to the next, so successive products overlap too.
class BlockGemm {
 public:
  /// Holds all of L0A and L0B that the tiling needs, and `tiling.l1_bytes` of L1. Operands
  /// that are all in L1 need no `l1_buffers`.
  BlockGemm(Core& core, DType type, const Tiling& tiling, Source at = Source::current());

  /// The k loop of each product starts at chunk `chunk`, and wraps round.
  void stagger(Index chunk) { stagger_ = chunk; }

  /// c = the sum of the terms, tile by tile. `c` is anything that `copy` can drain to.
  void multiply(const Matrix& c, const std::vector<Term>& terms, DrainOptions options = {},
                Source at = Source::current());
  void multiply(const Matrix& c, const Matrix& a, const Matrix& b, Source at = Source::current()) {
    multiply(c, {{a, b}}, {}, at);
  }

  /// The sum of the terms, at most one tile, left in L0C for the caller to `copy`. `bias`, in L1
  /// or BT, starts every row.
  Matrix accumulate(const std::vector<Term>& terms, const Operand& bias = {},
                    Source at = Source::current());

 private:
  class Feed;

  Matrix sum_terms(const std::vector<Term>& terms, const Operand& bias, bool unit_flag);

  Core& core_;
  Tiling tiling_;
  Index stagger_ = 0;
  Ring<Buffer::L1> a_l1_;
  Ring<Buffer::L1> b_l1_;
  Ring<Buffer::L0A> a_l0_;
  Ring<Buffer::L0B> b_l0_;
  Ring<Buffer::L0C> sums_;
};

}  // namespace tiksim::tiles
