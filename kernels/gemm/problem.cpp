#include "gemm/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tiksim/tiles/sizes.hpp"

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

Problem::Problem(Tik& tik, const std::vector<std::string>& modes, bool transposes) {
  using tiles::size_param;
  if (transposes) {
    transa = tik.param("transa", false, "a is stored as [k, m]");
    transb = tik.param("transb", false, "b is stored as [n, k]");
  }
  m = size_param(tik, "m", 512, "rows of the product", kExtent, {{"a", transa ? -1 : -2}});
  n = size_param(tik, "n", 512, "columns of the product", kExtent, {{"b", transb ? -2 : -1}});
  k = size_param(tik, "k", 512, "the depth of the product", kExtent,
                 {{"a", transa ? -2 : -1}, {"b", transb ? -1 : -2}});

  // Where only one of the two files is a batch, the other is broadcast.
  const Index in_a = tiles::size_in_files(tik, {{"a", -3}}).value_or(0);
  const Index in_b = tiles::size_in_files(tik, {{"b", -3}}).value_or(0);
  batch =
      size_param(tik, "batch", 1, "matrices in a batch", kExtent, {{in_a >= in_b ? "a" : "b", -3}});
  std::string usual = modes[batch > 1 ? 1 : 0];
  const std::string by_files = in_a == 1 ? "broadcast_a" : in_b == 1 ? "broadcast_b" : "";
  if (batch > 1 && std::ranges::count(modes, by_files) > 0) usual = by_files;
  mode = tik.param("batch_mode", usual.c_str(), "which of a, b and the product are batches", modes);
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
