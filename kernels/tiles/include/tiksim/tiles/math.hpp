// Arithmetic on tiles in UB that know their size, so that a softmax reads like its formula:
//
//     row_max(top, x);  sub_rows(x, top);  exp(x);  row_sum(sum, x);  div_rows(x, sum);
//
// The destination comes first. Sizes need not be multiples of 16, and padding never counts.
#pragma once

#include "tiksim/tiles/matrix.hpp"
#include "tiksim/tiles/vector.hpp"

namespace tiksim::tiles {

/// A whole `tiled` matrix in UB, or the `t()` of one, on its core. It owns nothing.
///
/// A transposed tile is the faster for the operations by rows, since each of its rows stays in its
/// own lanes. It has up to 1,008 columns. An upright one has up to 112 rows and 4,080 columns.
class Tile {
 public:
  Tile(Core& core, const Matrix& matrix) : core_(&core), matrix_(matrix) {}

  Index rows() const { return matrix_.rows(); }
  Index cols() const { return matrix_.cols(); }
  Core& core() const { return *core_; }
  const Matrix& matrix() const { return matrix_; }
  /// A tile of this size and orientation in other memory, which may be of another type.
  Tile like(Ub<> space) const;

 private:
  Core* core_;
  Matrix matrix_;
};

/// An f32 value for each row of a tile.
class RowValues {
 public:
  /// The elements of UB that it takes, for tiles of up to so many rows.
  static Index space(Index rows, bool transposed);

  RowValues(Ub<> space, const Tile& tile);

  Core& core() const { return *core_; }
  Ub<> ub() const { return ub_; }
  Index elements() const { return elements_; }

 private:
  Core* core_;
  Ub<> ub_;
  Index elements_;
};

// Element by element

/// Converts, where the types differ.
void copy(const Tile& dst, const Tile& src, Source at = Source::current());
void fill(const Tile& tile, Immediate value, Source at = Source::current());
void scale(const Tile& tile, Immediate factor, Source at = Source::current());
void exp(const Tile& tile, Source at = Source::current());
/// tile += other
void add(const Tile& tile, const Tile& other, Source at = Source::current());

// Row by row, on f32

void row_max(const RowValues& dst, const Tile& tile, Source at = Source::current());
/// The larger of each row's maximum and of `so_far`.
void row_max(const RowValues& dst, const Tile& tile, const RowValues& so_far,
             Source at = Source::current());
void row_sum(const RowValues& dst, const Tile& tile, Source at = Source::current());
void sub_rows(const Tile& tile, const RowValues& values, Source at = Source::current());
void mul_rows(const Tile& tile, const RowValues& values, Source at = Source::current());
void div_rows(const Tile& tile, const RowValues& values, Source at = Source::current());

// Among values for rows

void copy(const RowValues& dst, const RowValues& src, Source at = Source::current());
void fill(const RowValues& values, Immediate value, Source at = Source::current());
void exp(const RowValues& values, Source at = Source::current());
/// dst = a - b
void sub(const RowValues& dst, const RowValues& a, const RowValues& b,
         Source at = Source::current());
/// values += other, and so on.
void add(const RowValues& values, const RowValues& other, Source at = Source::current());
void mul(const RowValues& values, const RowValues& other, Source at = Source::current());
void max(const RowValues& values, const RowValues& other, Source at = Source::current());

/// Stores f32 tiles to row-major matrices of a 16-bit type in GM, through UB of its own.
class TileWriter {
 public:
  /// For tiles of up to rows x cols, where cols is a multiple of 16.
  TileWriter(Core& core, DType type, Index rows, Index cols, Source at = Source::current());

  void store(const Matrix& dst, const Tile& tile, Source at = Source::current());
  /// The first half of that: the rounded, row-major matrix in UB. It lasts until the next call.
  Matrix to_rows(const Tile& tile, Source at = Source::current());
  /// For any number of rows.
  void store_zeros(const Matrix& dst, Source at = Source::current());

 private:
  Core& core_;
  Tensor<Buffer::UB> narrow_;
  Tensor<Buffer::UB> rows_;
};

}  // namespace tiksim::tiles
