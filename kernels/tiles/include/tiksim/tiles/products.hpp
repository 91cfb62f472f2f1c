// Whole products, each in one launch that deals the tiles of the result to the cores in turn.
#pragma once

#include "tiksim/tiles/block_gemm.hpp"

namespace tiksim::tiles {

/// A batch of results, each a sum of products.
struct Products {
  /// `k` is the depth of the deepest term.
  GemmShape shape;
  /// The terms of one part of one result. Host threads call it at the same time.
  std::function<std::vector<Term>(Index member, Index part)> terms;
  Index most_terms = 1;  ///< In one part.
  /// Parts leave the cube one by one, so that an epilogue can scale each before they are added.
  Index parts = 1;
};

/// c = a x b for each member of the batch. A single a or b serves every member. If c alone is
/// single, the members are summed.
Products products_of(const Matrix& c, const Matrix& a, const Matrix& b);

/// Refuses products that do not fit the chip, or take too many steps. A launch does so itself; a
/// kernel of several calls this before its first.
void require_products(const Tik& tik, const Products& products);

/// Stores products of one part straight from the cube. Pass operands through `cube_input` and
/// `CubeOutput`.
void launch_products(Tik& tik, const Matrix& c, const Products& products,
                     Atomic atomic = Atomic::off, Source at = Source::current());

inline void launch_gemm(Tik& tik, const Matrix& c, const Matrix& a, const Matrix& b,
                        Atomic atomic = Atomic::off, Source at = Source::current()) {
  launch_products(tik, c, products_of(c, a, b), atomic, at);
}

/// Some rows of a tile of the result, on a vector core.
struct Strip {
  Index member = 0;
  Index part = 0;
  Extent rows;
  Extent cols;
  Matrix values;  ///< f32 and `padded`, in UB; to be changed in place.
  Ub<> spare;     ///< Scratch of `kStripElements` f32, which takes turns as `values` does.
};

inline constexpr Index kStripElements = 4096;

/// What the vector cores do to the sums, which they get as f32. Either step may be left out.
struct Epilogue {
  std::function<void(Core&, const Strip&)> each_part = {};
  std::function<void(Core&, const Strip&)> total = {};
};

/// Refuses a chip that cannot multiply row-major matrices of `type` and store a row-major result.
void require_row_major_products(const Tik& tik, DType type);

/// A mixed launch, for split cores: while the cube works on a tile, its vector cores take the one
/// before through the epilogue into `c`, which is row-major f32.
void launch_products(Tik& tik, const Matrix& c, const Products& products, const Epilogue& epilogue,
                     Source at = Source::current());

}  // namespace tiksim::tiles
