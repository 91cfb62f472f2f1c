// The steps of a softmax or a normalisation, on `tiled` f32 matrices in UB: reduce each row or
// column to one value, and combine each element with that value. `op` is &Core::vmax, vmin or vadd
// in a reduction, and any two-source instruction otherwise.
#pragma once

#include "tiksim/tiles/matrix.hpp"
#include "tiksim/tiles/vector.hpp"

namespace tiksim::tiles {

/// A value for each row takes 16 elements a row, all equal. Rows and columns come in multiples of
/// 16, with at most 112 rows and 4,080 columns.
constexpr Index per_row_size(Index rows) { return 16 * rows; }

/// Borrows UB as large as `per_row` and a half.
void reduce_rows(Core& core, BinaryOp op, Ub<> per_row, const Matrix& tile,
                 Source at = Source::current());
/// tile[i, j] = op(tile[i, j], per_row[i])
void apply_rows(Core& core, BinaryOp op, const Matrix& tile, Ub<> per_row,
                Source at = Source::current());

/// A value for each column takes four places, one for each row of a repeat. Columns cost fewer
/// instructions than rows, since no value changes lane. Rows come in multiples of 4, up to 1,020.
constexpr Index per_column_size(Index cols) { return 4 * round_up(cols, 16); }

/// Combines the tile's rows into `partial`, each of whose four places takes every fourth row.
void fold_columns(Core& core, BinaryOp op, Ub<> partial, const Matrix& tile,
                  Source at = Source::current());
/// Combines each column's four places, and leaves the result in all four. Borrows as much UB.
void finish_columns(Core& core, BinaryOp op, Ub<> partial, Index cols,
                    Source at = Source::current());
/// tile[i, j] = op(tile[i, j], per_column[j])
void apply_columns(Core& core, BinaryOp op, const Matrix& tile, Ub<> per_column,
                   Source at = Source::current());

}  // namespace tiksim::tiles
