// A matrix in any buffer: where it starts, and how to find its elements.
#pragma once

#include "tiksim/tik.hpp"

namespace tiksim::tiles {

/// A run of indices.
struct Extent {
  Index begin = 0;
  Index size = 0;

  Index end() const { return begin + size; }
};

/// A view that owns nothing. It is stored as `lines` of `length` elements: its rows, or, once
/// transposed, its columns. So nZ is the `t()` of a zN, and column-major that of a row-major.
struct Matrix {
  Operand start;
  Index lines = 0;
  Index length = 0;
  bool fractal = false;
  bool transposed = false;
  Index group = 1;   ///< Elements of a line that lie together: C0.
  Index pitch = 0;   ///< Elements to the next line,
  Index down = 0;    ///< to the next 16 lines,
  Index across = 0;  ///< and to the line's next group.
  Index members = 1;
  Index member_step = 0;  ///< Elements to the next matrix of a batch.

  Index rows() const { return transposed ? length : lines; }
  Index cols() const { return transposed ? lines : length; }
  bool empty() const { return lines == 0 || length == 0; }
  DType dtype() const { return start.dtype; }
  Buffer buffer() const { return start.buffer(); }
  /// The whole tensor in GM of which it is a part.
  Gm<> tensor() const;
  /// Whether each group's lines follow one another without a gap, as in zN.
  bool in_columns() const { return fractal && (lines <= 16 || down == 16 * pitch); }

  /// Elements from the start to a place in storage.
  Index offset(Index line, Index element) const {
    return line / 16 * down + line % 16 * pitch + element / group * across + element % group;
  }
  Operand stored_at(Index line, Index element) const;
  /// The address of (row, col), for an instruction.
  Operand at(Index row, Index col) const;
  Ub<> ub(Index row = 0, Index col = 0) const { return Ub<>(at(row, col)); }

  /// The transpose. No data moves.
  Matrix t() const;
  /// Cut short at the matrix's edges. In fractals a block starts at a fractal's corner, but in zN
  /// at any row.
  Matrix block(Extent row_range, Extent col_range) const;
  Matrix row_block(Index first, Index count) const { return block({first, count}, {0, cols()}); }
  Matrix col_block(Index first, Index count) const { return block({0, rows()}, {first, count}); }
  /// Of the strips of 16 rows, strip `first` and every `step`th after it, as one matrix.
  Matrix strips(Index first, Index step) const;
  /// One matrix of a batch. A single matrix serves as every member.
  Matrix member(Index index) const;
};

/// A whole tensor: its last two extents are the matrix, and the others count the batch.
Matrix row_major(const Operand& tensor);
/// `pitch` is `cols` by default.
Matrix row_major(const Operand& start, Index rows, Index cols, std::optional<Index> pitch = {});
/// A whole tensor of any shape, as a batch of rows x cols matrices.
Matrix row_major_batch(const Operand& tensor, Index rows, Index cols);
/// Fractals of 16 rows by 32 B, column after column.
Matrix zn(const Operand& start, Index rows, Index cols);
/// The same, row after row.
Matrix zz(const Operand& start, Index rows, Index cols);
/// zN in fractals of 16 x 16 whatever the type: the layout in which the cube leaves its results.
Matrix tiled(const Operand& start, Index rows, Index cols);
/// `matrix` as the first of a batch whose members lie `step` elements apart.
Matrix batch_of(Matrix matrix, Index members, Index step);

/// Run `index` of `count` items that are cut into runs of `size`. The last may be shorter.
Extent piece_of(Index count, Index index, Index size);
/// Part `part` of `parts` nearly equal runs of `count` items, each a multiple of `unit` but the
/// last.
Extent share(Index count, Index part, Index parts, Index unit = 1);
/// The run of `count` items that falls to this core's block.
inline Extent block_share(const Core& core, Index count) {
  return share(count, core.block_idx(), core.block_num());
}

}  // namespace tiksim::tiles
