#include "bcsr/device_weights.hpp"

#include <algorithm>
#include <numeric>

namespace tiksim::bcsr {
namespace {

constexpr BlockShape kFractal{16, 32};

/// The largest that divides the user's. It divides the columns too, so that no block needs more of
/// x than the zeros with which ND-to-NZ fills the last fractal.
BlockShape device_block(const BlockCsr& packed) {
  const Index width = std::gcd(packed.block.cols, round_up(packed.cols, kFractal.cols));
  return {std::max(kFractal.rows, std::gcd(packed.block.rows, kLargestBlock.rows)),
          std::max(kFractal.cols, std::gcd(width, kLargestBlock.cols))};
}

/// The entries of `device`'s blocks that lie in the matrix and in one of `packed`'s.
Index covered_entries(const BlockCsr& device, const BlockCsr& packed) {
  Index covered = 0;
  for (Index row = 0; row < packed.rows; ++row) {
    const auto columns = [&](const BlockCsr& matrix) {
      const Index block_row = row / matrix.block.rows;
      return std::pair(matrix.col_indices.begin() + matrix.row_values[block_row],
                       matrix.col_indices.begin() + matrix.row_values[block_row + 1]);
    };
    auto [a, a_end] = columns(device);
    auto [b, b_end] = columns(packed);
    while (a != a_end && b != b_end) {
      const Index a_right = (*a + 1) * device.block.cols;
      const Index b_right = (*b + 1) * packed.block.cols;
      const Index left = std::max(*a * device.block.cols, *b * packed.block.cols);
      covered += std::max<Index>(0, std::min({a_right, b_right, packed.cols}) - left);
      ++(a_right < b_right ? a : b);
    }
  }
  return covered;
}

void write_fractals(std::span<std::int8_t> fractals, const BlockCsr& matrix) {
  const BlockShape block = matrix.block;
  auto to = fractals.begin();
  for (Index i = 0; i < matrix.blocks(); ++i) {
    for (Index col = 0; col < block.cols; col += kFractal.cols) {
      for (Index row = 0; row < block.rows; ++row) {
        const auto from = matrix.values.begin() + i * block.size() + row * block.cols + col;
        to = std::transform(from, from + kFractal.cols, to, signed_view);
      }
    }
  }
}

/// A multiple of eight elements, so that the device may read them a word at a time.
Gm<> declare_indices(Tik& tik, std::string_view name, const Array& indices) {
  return tik.workspace(indices.dtype(), name, {round_up(indices.size(), 8)});
}

void write_indices(Array& to, const Array& indices) {
  std::ranges::fill(to.bytes(), std::byte{});
  std::ranges::copy(indices.bytes(), to.bytes().begin());
}

}  // namespace

DeviceWeights regroup(Tik& tik, const Gm<>& weight, const Gm<>& zero_points,
                      const BlockCsr& packed) {
  const auto dense = tik.values(weight).as<std::uint8_t>();
  const BlockCsr matrix = pack(dense, packed.zero_points, device_block(packed));
  const IndexArrays indices = index_arrays(matrix, narrowest_index_type(matrix));
  const Index entries = std::ssize(matrix.values);
  const Index outputs = round_up(matrix.rows, kLargestBlock.rows);

  const DeviceWeights weights{matrix.block,
                              matrix.blocks(),
                              entries == 0 ? 1
                                           : static_cast<double>(covered_entries(matrix, packed)) /
                                                 static_cast<double>(entries),
                              std::ranges::count(matrix.zero_points, 128) == matrix.rows,
                              declare_indices(tik, "device_row_values", indices.row_values),
                              declare_indices(tik, "device_col_indices", indices.col_indices),
                              tik.workspace<std::int8_t>("device_values", {entries}),
                              tik.workspace<std::int32_t>("device_zero_points", {outputs}),
                              tik.workspace<std::int32_t>("row_sums", {outputs})};

  const HostAccess access{.reads = {weight, zero_points},
                          .writes = {weights.row_values, weights.col_indices, weights.fractals,
                                     weights.zero_points, weights.row_sums},
                          .steers = true};
  tik.host_step("regroup weight into fractals, and sum its rows", access, [&] {
    write_indices(tik.writable(weights.row_values), indices.row_values);
    write_indices(tik.writable(weights.col_indices), indices.col_indices);
    write_fractals(tik.writable(weights.fractals).as<std::int8_t>(), matrix);
    const auto zeros = tik.writable(weights.zero_points).as<std::int32_t>();
    const auto sums = tik.writable(weights.row_sums).as<std::int32_t>();
    std::ranges::fill(zeros, 0);
    std::ranges::fill(sums, 0);
    for (Index row = 0; row < matrix.rows; ++row) {
      const auto line = dense.subspan(row * matrix.cols, matrix.cols);
      const int zero = matrix.zero_points[row];
      zeros[row] = zero - 128;
      sums[row] = std::accumulate(line.begin(), line.end(), -zero * static_cast<int>(matrix.cols));
    }
  });
  return weights;
}

}  // namespace tiksim::bcsr
