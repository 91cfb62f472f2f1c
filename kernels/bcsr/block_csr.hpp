// Quantized weights in block-CSR form, on the host.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tiksim/memory/array.hpp"

namespace tiksim::bcsr {

struct BlockShape {
  Index rows = 1;
  Index cols = 1;

  Index size() const { return rows * cols; }
};

/// The blocks of a u8 matrix that hold anything but their rows' zero points.
struct BlockCsr {
  Index rows = 0;
  Index cols = 0;
  BlockShape block;
  std::vector<std::uint8_t> zero_points;  ///< One for each row.
  std::vector<Index> row_values;     ///< The blocks before each block row, and at last their total.
  std::vector<Index> col_indices;    ///< Counted in blocks.
  std::vector<std::uint8_t> values;  ///< Each block whole and row-major.

  Index block_rows() const { return ceil_div(rows, block.rows); }
  Index blocks() const { return std::ssize(col_indices); }
};

/// `weight` is row-major, with a row for each zero point. Edge blocks are filled out with their
/// rows' zero points, and below the matrix with the last row's.
BlockCsr pack(std::span<const std::uint8_t> weight, std::span<const std::uint8_t> zero_points,
              BlockShape block);

/// The dense matrix as i8: each weight less 128.
Array unpack(const BlockCsr& matrix);

/// The largest number in `row_values` and `col_indices`.
Index max_index(const BlockCsr& matrix);

/// u8, u16 or u32.
DType narrowest_index_type(const BlockCsr& matrix);

struct IndexArrays {
  Array row_values;
  Array col_indices;
};

/// Throws a RequestError if `type` cannot hold `max_index`.
IndexArrays index_arrays(const BlockCsr& matrix, DType type);

constexpr std::int8_t signed_view(std::uint8_t value) {
  return static_cast<std::int8_t>(value - 128);
}

}  // namespace tiksim::bcsr
