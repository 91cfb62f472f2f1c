#include "tiksim/tiles/reference.hpp"

#include <cblas.h>
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "tiksim/error.hpp"

namespace tiksim::tiles {
namespace {

/// Calls `visit(row, col, element of the tensor)`.
template <class Visit>
void for_each_element(const Matrix& matrix, const Visit& visit) {
  const Index start = matrix.start.offset / size_of(matrix.dtype());
  for (Index line = 0; line < matrix.lines; ++line) {
    for (Index first = 0; first < matrix.length; first += matrix.group) {
      Index flat = start + matrix.offset(line, first);
      for (Index i = first; i < std::min(first + matrix.group, matrix.length); ++i) {
        visit(matrix.transposed ? i : line, matrix.transposed ? line : i, flat++);
      }
    }
  }
}

/// OpenBLAS maps 128 MiB for each of its threads, and where it cannot, as under `ulimit -v`, it
/// tries again for ever. So it is loaded only for a product, with one thread, and once there is
/// room.
decltype(&cblas_dgemm) load_dgemm() {
  setenv("OPENBLAS_NUM_THREADS", "1", /*replace=*/0);
  ::operator delete(::operator new(std::size_t{192} << 20));
  void* const library = dlopen("libopenblas.so.0", RTLD_NOW);
  if (library == nullptr) {
    throw RequestError(std::string("the host reference needs OpenBLAS; or use --no-verify: ") +
                       dlerror());
  }
  return reinterpret_cast<decltype(&cblas_dgemm)>(dlsym(library, "cblas_dgemm"));
}

}  // namespace

HostMatrix HostMatrix::t() const {
  HostMatrix flipped(cols, rows);
  for (Index row = 0; row < rows; ++row) {
    for (Index col = 0; col < cols; ++col) flipped(col, row) = (*this)(row, col);
  }
  return flipped;
}

HostMatrix host_matrix(Tik& tik, const Matrix& input) {
  const Array& tensor = tik.initial_values(input.tensor());
  HostMatrix matrix(input.rows(), input.cols());
  for_each_element(input,
                   [&](Index row, Index col, Index flat) { matrix(row, col) = tensor.get(flat); });
  return matrix;
}

void scatter(std::vector<double>& tensor, const Matrix& place, const HostMatrix& values) {
  for_each_element(place,
                   [&](Index row, Index col, Index flat) { tensor[flat] = values(row, col); });
}

HostMatrix product(const HostMatrix& a, const HostMatrix& b) {
  HostMatrix c(a.rows, b.cols);
  if (c.values.empty() || a.cols == 0) return c;
  const auto [m, n, k] = std::array{static_cast<blasint>(a.rows), static_cast<blasint>(b.cols),
                                    static_cast<blasint>(a.cols)};
  static const auto dgemm = load_dgemm();
  dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a.values.data(), k, b.values.data(),
        n, 0, c.values.data(), n);
  return c;
}

HostMatrix product(Tik& tik, const Matrix& a, const Matrix& b) {
  constexpr Index kPanelElements = Index{1} << 24;
  const Index depth = ceil_div(kPanelElements, std::max({a.rows(), b.cols(), Index{1}}));
  const auto panel_at = [&](Index k) {
    const Index count = std::min(depth, a.cols() - k);
    return product(host_matrix(tik, a.col_block(k, count)),
                   host_matrix(tik, b.row_block(k, count)));
  };
  HostMatrix sum = panel_at(0);
  for (Index k = depth; k < a.cols(); k += depth)
    std::ranges::transform(sum.values, panel_at(k).values, sum.values.begin(), std::plus{});
  return sum;
}

double spacing_of(DType type) {
  if (!is_float(type)) return 0;
  return type == DType::f16 ? 0x1p-10 : type == DType::bf16 ? 0x1p-7 : 0x1p-23;
}

Tolerance rounding_tolerance(DType type) {
  if (!is_float(type)) return {};
  return {.absolute = type == DType::f16 ? 0x1p-24 : 0x1p-126, .relative = spacing_of(type)};
}

double typical_size(Tik& tik, const Gm<>& input) {
  if (!tik.computes_values()) return 0;
  const Array& tensor = tik.initial_values(input);
  double squares = 0;
  double count = 0;
  for (Index i = 0; i < tensor.size(); i += tensor.size() / 4093 + 1) {
    const double value = tensor.get(i);
    if (!std::isfinite(value)) continue;
    squares += value * value;
    ++count;
  }
  return std::sqrt(squares / std::max(count, 1.0));
}

Tolerance sum_tolerance(DType out, Index terms, double product_size) {
  if (!is_float(out)) return {};
  // Each addition errs by half a spacing of a partial sum. Partial sums either grow towards the
  // result, or wander as the root of their length, and then so do their errors.
  const double drift = static_cast<double>(terms) * spacing_of(DType::f32);
  Tolerance tolerance = rounding_tolerance(out);
  tolerance.absolute += 4 * drift * product_size;
  tolerance.relative += drift / 2;
  tolerance.of_largest = 8 * spacing_of(DType::f32);
  return tolerance;
}

}  // namespace tiksim::tiles
