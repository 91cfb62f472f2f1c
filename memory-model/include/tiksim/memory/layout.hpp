// Fractal layouts. The small letter is the order inside a fractal and the capital the order of the
// fractals: z is row-major, n is column-major.
#pragma once

#include "tiksim/memory/array.hpp"
#include "tiksim/memory/buffer.hpp"

namespace tiksim {

// NOLINTNEXTLINE(readability-identifier-naming): the hardware manuals' spelling
enum class Layout : std::uint8_t { zZ, nZ, zN };

/// A rows x cols matrix stored as fractals. A `z` fractal is 16 rows of `c0` elements, and an `n`
/// fractal 16 columns of `c0`. `c0` is `per_block(type)`, but 16 in L0C.
struct FractalMatrix {
  Layout layout = Layout::zN;
  Index rows = 0;
  Index cols = 0;
  Index c0 = kFractalRows;

  /// The element offset of (row, col).
  constexpr Index offset(Index row, Index col) const {
    const Index fractal = kFractalRows * c0;
    switch (layout) {
      case Layout::zZ:
        return (row / 16 * ceil_div(cols, c0) + col / c0) * fractal + row % 16 * c0 + col % c0;
      case Layout::nZ:
        return (row / c0 * ceil_div(cols, 16) + col / 16) * fractal + col % 16 * c0 + row % c0;
      default:
        return (col / c0 * round_up(rows, 16) + row) * c0 + col % c0;
    }
  }

  /// The four extents in storage order, padding included.
  Shape shape() const;
};

/// Row-major matrices to fractals, padded with zeros. `rows_first` holds one or more whole
/// matrices, and `fractals` as many.
void to_fractals(const Array& rows_first, const FractalMatrix& matrix, Array& fractals);

/// The reverse of `to_fractals`. The padding is dropped.
void from_fractals(const Array& fractals, const FractalMatrix& matrix, Array& rows_first);

}  // namespace tiksim
