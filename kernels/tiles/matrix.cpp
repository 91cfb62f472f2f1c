#include "tiksim/tiles/matrix.hpp"

#include <algorithm>

namespace tiksim::tiles {
namespace {

Matrix fractal_columns(const Operand& start, Index rows, Index cols, Index group) {
  return {.start = start,
          .lines = rows,
          .length = cols,
          .fractal = true,
          .group = group,
          .pitch = group,
          .down = 16 * group,
          .across = round_up(rows, 16) * group};
}

Index clipped(Extent range, Index limit) {
  return std::clamp<Index>(limit - range.begin, 0, range.size);
}

}  // namespace

Gm<> Matrix::tensor() const {
  Operand whole = start;
  whole.offset = 0;
  return Gm<>(whole);
}

Operand Matrix::stored_at(Index line, Index element) const {
  Operand place = start;
  place.offset += offset(line, element) * start.element_bytes();
  return place;
}

Operand Matrix::at(Index row, Index col) const {
  return transposed ? stored_at(col, row) : stored_at(row, col);
}

Matrix Matrix::t() const {
  Matrix flipped = *this;
  flipped.transposed = !transposed;
  return flipped;
}

Matrix Matrix::block(Extent row_range, Extent col_range) const {
  Matrix part = *this;
  part.start = at(row_range.begin, col_range.begin);
  part.lines = clipped(transposed ? col_range : row_range, lines);
  part.length = clipped(transposed ? row_range : col_range, length);
  return part;
}

Matrix Matrix::strips(Index first, Index step) const {
  Matrix picked = row_block(16 * first, rows());
  Index& count = transposed ? picked.length : picked.lines;
  count = count / (16 * step) * 16 + std::min<Index>(count % (16 * step), 16);
  (transposed ? picked.across : picked.down) *= step;
  return picked;
}

Matrix Matrix::member(Index index) const {
  Matrix one = batch_of(*this, 1, 0);
  if (members > 1) one.start.offset += index * member_step * start.element_bytes();
  return one;
}

Matrix row_major(const Operand& tensor) {
  const Shape& shape = tensor.tensor->shape;
  const Index cols = shape.back();
  const Index rows = shape.size() > 1 ? shape[shape.size() - 2] : 1;
  return batch_of(row_major(tensor, rows, cols), element_count(shape) / (rows * cols), rows * cols);
}

Matrix row_major(const Operand& start, Index rows, Index cols, std::optional<Index> pitch) {
  return {.start = start,
          .lines = rows,
          .length = cols,
          .group = per_block(start.dtype),
          .pitch = pitch.value_or(cols),
          .down = 16 * pitch.value_or(cols),
          .across = per_block(start.dtype)};
}

Matrix row_major_batch(const Operand& tensor, Index rows, Index cols) {
  const Index members = element_count(tensor.tensor->shape) / (rows * cols);
  return batch_of(row_major(tensor, rows, cols), members, rows * cols);
}

Matrix zn(const Operand& start, Index rows, Index cols) {
  return fractal_columns(start, rows, cols, per_block(start.dtype));
}

Matrix zz(const Operand& start, Index rows, Index cols) {
  Matrix matrix = zn(start, rows, cols);
  matrix.across = 16 * matrix.group;
  matrix.down = 16 * round_up(cols, matrix.group);
  return matrix;
}

Matrix tiled(const Operand& start, Index rows, Index cols) {
  return fractal_columns(start, rows, cols, 16);
}

Matrix batch_of(Matrix matrix, Index members, Index step) {
  matrix.members = members;
  matrix.member_step = step;
  return matrix;
}

Extent piece_of(Index count, Index index, Index size) {
  return {index * size, std::min(size, count - index * size)};
}

Extent share(Index count, Index part, Index parts, Index unit) {
  const auto edge = [&](Index i) {
    return std::min(count, ceil_div(count, unit) * i / parts * unit);
  };
  return {edge(part), edge(part + 1) - edge(part)};
}

}  // namespace tiksim::tiles
