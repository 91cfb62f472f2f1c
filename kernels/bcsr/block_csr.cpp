#include "bcsr/block_csr.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tiksim/error.hpp"

namespace tiksim::bcsr {
namespace {

Index largest_of(DType index_type) { return (Index{1} << 8 * size_of(index_type)) - 1; }

}  // namespace

BlockCsr pack(std::span<const std::uint8_t> weight, std::span<const std::uint8_t> zero_points,
              BlockShape block) {
  const Index rows = std::ssize(zero_points);
  const Index cols = std::ssize(weight) / rows;
  BlockCsr matrix{rows, cols, block, {zero_points.begin(), zero_points.end()}, {0}, {}, {}};

  for (Index top = 0; top < rows; top += block.rows) {
    for (Index left = 0; left < cols; left += block.cols) {
      const auto line = [&](Index row) {
        return weight.subspan(row * cols + left, std::min(block.cols, cols - left));
      };
      bool empty = true;
      for (Index row = top; empty && row < std::min(top + block.rows, rows); ++row) {
        empty = std::ranges::count(line(row), zero_points[row]) == std::ssize(line(row));
      }
      if (empty) continue;

      matrix.col_indices.push_back(left / block.cols);
      for (Index row = top; row < top + block.rows; ++row) {
        const auto start = matrix.values.insert(matrix.values.end(), block.cols,
                                                zero_points[std::min(row, rows - 1)]);
        if (row < rows) std::ranges::copy(line(row), start);
      }
    }
    matrix.row_values.push_back(matrix.blocks());
  }
  return matrix;
}

Array unpack(const BlockCsr& matrix) {
  const BlockShape block = matrix.block;
  Array dense(DType::i8, {matrix.rows, matrix.cols});
  for (Index row = 0; row < matrix.rows; ++row) {
    const auto line = dense.as<std::int8_t>().subspan(row * matrix.cols, matrix.cols);
    std::ranges::fill(line, signed_view(matrix.zero_points[row]));
    const Index block_row = row / block.rows;
    for (Index i = matrix.row_values[block_row]; i < matrix.row_values[block_row + 1]; ++i) {
      const Index left = matrix.col_indices[i] * block.cols;
      const auto stored = std::span(matrix.values)
                              .subspan(i * block.size() + row % block.rows * block.cols,
                                       std::min(block.cols, matrix.cols - left));
      std::ranges::transform(stored, line.begin() + left, signed_view);
    }
  }
  return dense;
}

Index max_index(const BlockCsr& matrix) {
  return matrix.blocks() == 0 ? 0 : std::max(matrix.blocks(), std::ranges::max(matrix.col_indices));
}

DType narrowest_index_type(const BlockCsr& matrix) {
  const Index largest = max_index(matrix);
  if (largest <= largest_of(DType::u8)) return DType::u8;
  return largest <= largest_of(DType::u16) ? DType::u16 : DType::u32;
}

IndexArrays index_arrays(const BlockCsr& matrix, DType type) {
  if (max_index(matrix) > largest_of(type)) {
    throw RequestError(fmt::format(
        "the weight's largest index is {} ({} blocks are stored), but {} holds at most {}. Use "
        "index_type={}",
        with_commas(max_index(matrix)), with_commas(matrix.blocks()), name_of(type),
        with_commas(largest_of(type)), name_of(narrowest_index_type(matrix))));
  }
  const auto narrowed = [&](const std::vector<Index>& indices) {
    Array array(type, {std::ssize(indices)});
    for (Index i = 0; i < array.size(); ++i) array.set(i, static_cast<double>(indices[i]));
    return array;
  };
  return {narrowed(matrix.row_values), narrowed(matrix.col_indices)};
}

}  // namespace tiksim::bcsr
