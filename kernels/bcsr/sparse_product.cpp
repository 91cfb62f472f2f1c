#include "bcsr/sparse_product.hpp"

#include <algorithm>

#include "tiksim/tiles.hpp"

namespace tiksim::bcsr {

using namespace tiles;

namespace {

constexpr Index kFractalDepth = per_block(DType::i8);
constexpr Index kMaxStepDepth = 512;
constexpr Index kOnesBytes = 16 * kMaxStepDepth;
constexpr Index kCyclesPerIndex = 3;  // Assumed: shift, mask, and scale to an address.

/// k x n weights in L0B.
Matrix in_l0b(const Operand& start, Index k, Index n) { return zn(start, n, k).t(); }

}  // namespace

TileSums::TileSums(const Gm<>& space, Index rows, Index block_rows, Index block_height)
    : products(row_major(space, rows, block_rows * block_height)),
      x_sums(row_major(space[kTileRows * kTileCols], block_rows, rows, kTileRows)) {}

Index IndexReader::read(Index position, Source at) {
  const Index bits = 8 * size_of(indices_.dtype());
  const Index per_word = 64 / bits;
  if (position / per_word != word_number_) {
    word_number_ = position / per_word;
    word_ = core_.read(indices_.reinterpret<std::uint64_t>()[word_number_], at);
    core_.scalar_work(per_word * kCyclesPerIndex, at);
  }
  return static_cast<Index>(word_ >> position % per_word * bits) & ((Index{1} << bits) - 1);
}

SparseProduct::SparseProduct(Core& core, const DeviceWeights& weights, Index rows, Index k)
    : core_(core),
      weights_(weights),
      row_values_(core, weights.row_values),
      col_indices_(core, weights.col_indices),
      step_blocks_(std::min(kMaxStepDepth, core.chip().usable(Buffer::L0A) / 2 / rows) /
                   weights.block.cols),
      window_blocks_(
          std::min((core.chip().usable(Buffer::L0B) - kOnesBytes) / 2, kMaxRepeat * kFractalBytes) /
          weights.block.size()),
      x_space_(core.tensor<Buffer::L1>(DType::i8, "x_l1", {rows, round_up(k, kFractalDepth)})),
      gathered_(core.ring<Buffer::L0A>(DType::i8, "gathered",
                                       {rows, step_blocks_ * weights.block.cols}, 2)),
      ones_(core.tensor<Buffer::L0B>(DType::i8, "ones", {kOnesBytes})),
      windows_(
          core.ring<Buffer::L0B>(DType::i8, "window", {window_blocks_, weights.block.size()}, 2)),
      accumulators_(core.ring<Buffer::L0C>(DType::i32, "sums", {rows, 2 * kTileCols}, 2)) {
  core.fill(ones_, 1, {.repeat = kOnesBytes / kFractalBytes});
}

void SparseProduct::hold(const Matrix& x_rows) {
  x_ = zn(x_space_, x_rows.rows(), x_rows.cols());
  copy(core_, x_, x_rows);
  windows_start_ = -1;
}

void SparseProduct::multiply(Extent block_rows) {
  const Index height = weights_.block.rows;
  const Matrix sums = tiled(accumulators_.next(), x_.rows(), 2 * kTileCols);
  products_ = sums.col_block(0, block_rows.size * height);
  x_sums_ = sums.col_block(kTileCols, block_rows.size * 16);
  for (Index i = 0; i < block_rows.size; ++i) {
    multiply_row(products_.col_block(i * height, height), x_sums_.col_block(i * 16, 1),
                 block_rows.begin + i);
  }
}

void SparseProduct::multiply_row(const Matrix& products, const Matrix& x_sum, Index block_row) {
  const auto step = [&](const Matrix& a, const Operand& b, bool accumulate) {
    tiles::multiply(core_, products, a, in_l0b(b, a.cols(), products.cols()),
                    {.accumulate = accumulate});
    if (weights_.symmetric) return;
    tiles::multiply(core_, x_sum, a, in_l0b(ones_, a.cols(), 1), {.accumulate = accumulate});
  };
  const Index first = row_values_.read(block_row);
  const Index end = row_values_.read(block_row + 1);
  if (first == end) {  // Only an mmad can clear L0C.
    const Matrix zeros = zz(gathered_.next(), x_.rows(), 1);
    core_.fill(zeros.start, 0, {.repeat = ceil_div(x_.rows(), 16)});
    return step(zeros, ones_, false);
  }
  for (Index block = first; block < end;) {
    const L0B<> weights = weights_from(block);
    const Index left_in_window = window_blocks_ - (block - windows_start_) % window_blocks_;
    const Extent blocks{block, std::min({step_blocks_, left_in_window, end - block})};
    step(gather_x(blocks), weights, block > first);
    block = blocks.end();
  }
}

/// Blocks are asked for in the order of their storage, so the next window is loaded ahead.
L0B<> SparseProduct::weights_from(Index block) {
  if (windows_start_ < 0) {
    windows_start_ = block;
    windows_loaded_ = 0;
  }
  const Index window = (block - windows_start_) / window_blocks_;
  while (windows_loaded_ <= window + 1) load_window(windows_loaded_++);
  return windows_[window]((block - windows_start_) % window_blocks_);
}

void SparseProduct::load_window(Index window) {
  const Index first = windows_start_ + window * window_blocks_;
  const Index blocks = std::min(window_blocks_, weights_.blocks - first);
  if (blocks <= 0) return;
  const Index size = weights_.block.size();
  core_.load2d(windows_[window], weights_.fractals[first * size],
               {.repeat = blocks * size / kFractalBytes});
}

/// The columns of x under these blocks, side by side in L0A.
Matrix SparseProduct::gather_x(Extent blocks) {
  const Index width = weights_.block.cols;
  const Matrix a = zz(gathered_.next(), x_.rows(), blocks.size * width);
  for (Index i = 0; i < blocks.size; ++i) {
    const Index left = col_indices_.read(blocks.begin + i) * width;
    for (Index col = 0; col < width; col += kFractalDepth) {
      core_.load2d(a.at(0, i * width + col), x_.at(0, left + col),
                   {.repeat = ceil_div(a.rows(), 16), .dst_gap = a.cols() / kFractalDepth - 1});
    }
  }
  return a;
}

void SparseProduct::store(const TileSums& to) {
  copy(core_, to.products, products_);
  if (weights_.symmetric) return;
  core_.fixpipe(to.x_sums.start, L0C<>(x_sums_.start),
                {.n_size = 1,
                 .m_size = x_.rows(),
                 .dst_stride = 1,
                 .nd_num = to.x_sums.rows(),
                 .src_nd_stride = ceil_div(x_.rows(), 16),
                 .dst_nd_stride = to.x_sums.pitch});
}

}  // namespace tiksim::bcsr
