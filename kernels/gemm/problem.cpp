#include "gemm/problem.hpp"

#include <fmt/format.h>

namespace tiksim::gemm {
namespace {

constexpr Range kExtent{1, Index{1} << 20};

Shape stored(Shape matrix, bool transposed, bool batched, Index batch) {
  if (transposed) std::swap(matrix[0], matrix[1]);
  if (batched) matrix.insert(matrix.begin(), batch);
  return matrix;
}

tiles::Matrix op(const Gm<>& tensor, bool transposed) {
  return transposed ? tiles::row_major(tensor).t() : tiles::row_major(tensor);
}

}  // namespace

Problem::Problem(Tik& tik, const std::vector<std::string>& modes)
    : m(tik.param("m", 512, "rows of the product", kExtent)),
      n(tik.param("n", 512, "columns of the product", kExtent)),
      k(tik.param("k", 512, "the depth of the product", kExtent)),
      batch(tik.param("batch", 1, "matrices in a batch", kExtent)),
      mode(tik.param("batch_mode", modes[batch > 1 ? 1 : 0].c_str(),
                     "which of a, b and the product are batches", modes)) {
  if (mode == "none" && batch > 1) {
    tik.refuse(fmt::format("batch is {}, but batch_mode=none has no batch. Use batch_mode={}",
                           batch, fmt::join(modes.begin() + 1, modes.end(), " or ")));
  }
}

Shape Problem::a_shape() const {
  return stored({m, k}, transa, mode != "none" && mode != "broadcast_a", batch);
}

Shape Problem::b_shape() const {
  return stored({k, n}, transb, mode != "none" && mode != "broadcast_b", batch);
}

Shape Problem::out_shape(const Shape& matrix) const {
  return stored(matrix, false, mode != "none" && mode != "reduce", batch);
}

tiles::Matrix Problem::as_a(const Gm<>& tensor) const { return op(tensor, transa); }
tiles::Matrix Problem::as_b(const Gm<>& tensor) const { return op(tensor, transb); }

float declare_accumulation(Tik& tik) {
  const bool adds =
      tik.param("accumulate", true, "add to the *_init inputs; false leaves them unread");
  return adds ? 1 : 0;
}

}  // namespace tiksim::gemm
