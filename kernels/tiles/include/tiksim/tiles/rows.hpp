// Row-major tiles in UB, whose rows are padded to whole blocks.
#pragma once

#include "tiksim/tiles/matrix.hpp"
#include "tiksim/tiles/vector.hpp"

namespace tiksim::tiles {

constexpr Index padded_pitch(DType type, Index cols) { return round_up(cols, per_block(type)); }

inline Matrix padded(const Operand& start, Index rows, Index cols) {
  return row_major(start, rows, cols, padded_pitch(start.dtype, cols));
}

/// The elements of a tile with its padding, for `lanewise`.
inline Index padded_size(const Matrix& tile) { return tile.lines * tile.pitch; }

/// tile[i, j] = op(tile[i, j], row[j]), for up to 255 rows of up to 255 blocks.
void combine_with_row(Core& core, BinaryOp op, const Matrix& tile, Ub<> row,
                      Source at = Source::current());

/// tile[i, j] = op(tile[i, j], column[i]), within the same limits. Needs vbrcb. `column` is read in
/// eights, and `spare` takes a block for each element read.
void combine_with_column(Core& core, BinaryOp op, const Matrix& tile, Ub<> column, Ub<> spare,
                         Source at = Source::current());

/// dst = the transpose of src, for 16-bit and 32-bit elements. Both have room for a multiple of 16
/// rows and columns, and src has up to 255 blocks a row.
void transpose(Core& core, const Matrix& dst, const Matrix& src, Source at = Source::current());

}  // namespace tiksim::tiles
