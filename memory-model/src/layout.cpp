#include "tiksim/memory/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace tiksim {
namespace {

/// Calls `copy(row-major byte, fractal byte, bytes)` for each run that both orders keep together.
template <class Copy>
void for_each_shared_run(const Array& rows_first, const FractalMatrix& matrix,
                         const Array& fractals, const Copy& copy) {
  const Index plain = matrix.rows * matrix.cols;
  const Index padded = element_count(matrix.shape());
  const Index matrices = plain == 0 ? 0 : rows_first.size() / plain;
  if (rows_first.dtype() != fractals.dtype() || rows_first.size() != matrices * plain ||
      fractals.size() != matrices * padded) {
    throw std::invalid_argument(fmt::format(
        "{} {} and {} {} do not hold the same {} x {} matrices", name_of(rows_first.dtype()),
        to_string(rows_first.shape()), name_of(fractals.dtype()), to_string(fractals.shape()),
        matrix.rows, matrix.cols));
  }

  const Index width = size_of(fractals.dtype());
  const Index run = matrix.layout == Layout::nZ ? 1 : matrix.c0;
  const Index fractal_cols = matrix.layout == Layout::nZ ? kFractalRows : matrix.c0;
  for (Index i = 0; i < matrices; ++i) {
    for (Index row = 0; row < matrix.rows; ++row) {
      for (Index col = 0; col < matrix.cols; col += fractal_cols) {
        const Index from = i * plain + row * matrix.cols + col;
        const Index to = i * padded + matrix.offset(row, col);
        const Index cols = std::min(fractal_cols, matrix.cols - col);
        for (Index c = 0; c < cols; c += run) {
          copy((from + c) * width, (to + c * matrix.c0) * width, std::min(run, cols) * width);
        }
      }
    }
  }
}

}  // namespace

Shape FractalMatrix::shape() const {
  switch (layout) {
    case Layout::zZ:
      return {ceil_div(rows, kFractalRows), ceil_div(cols, c0), kFractalRows, c0};
    case Layout::nZ:
      return {ceil_div(rows, c0), ceil_div(cols, kFractalRows), kFractalRows, c0};
    default:
      return {ceil_div(cols, c0), ceil_div(rows, kFractalRows), kFractalRows, c0};
  }
}

void to_fractals(const Array& rows_first, const FractalMatrix& matrix, Array& fractals) {
  std::ranges::fill(fractals.bytes(), std::byte{0});
  for_each_shared_run(rows_first, matrix, fractals, [&](Index plain, Index packed, Index bytes) {
    std::memcpy(&fractals.bytes()[packed], &rows_first.bytes()[plain], bytes);
  });
}

void from_fractals(const Array& fractals, const FractalMatrix& matrix, Array& rows_first) {
  for_each_shared_run(rows_first, matrix, fractals, [&](Index plain, Index packed, Index bytes) {
    std::memcpy(&rows_first.bytes()[plain], &fractals.bytes()[packed], bytes);
  });
}

}  // namespace tiksim
