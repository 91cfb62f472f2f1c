#include "gemm/member_sum.hpp"

#include <algorithm>

namespace tiksim::gemm {
namespace {

using namespace tiles;

constexpr Index kTileSize = 8192;
/// Narrower bands of columns would make short bursts.
constexpr Index kNarrowestBand = 256;
/// A second launch pays only where it spares each core this many tiles.
constexpr Index kTilesWorthALaunch = 16;

/// The columns that a core sums at a time.
Index band_width(const Chip& chip, Index cols) {
  const Index even_share = round_up(ceil_div(cols, chip.vector_cores), 64);
  return std::min(std::clamp(even_share, kNarrowestBand, kStripElements), round_up(cols, 16));
}

/// Leaves the sum of the rows of `band`, in GM, in the first row of `sums`.
void sum_rows(Core& core, const Matrix& sums, const Matrix& band, Ring<Buffer::UB>& tiles) {
  const Index height = std::min(sums.rows(), band.rows());
  fill(core, sums.ub(), 0, height * sums.pitch);
  for (Index row = 0; row < band.rows(); row += height) {
    const Matrix part = band.row_block(row, height);
    const Matrix tile = row_major(tiles.next(), part.rows(), part.cols(), sums.pitch);
    copy(core, tile, part);
    lanewise(core, &Core::vaxpy, sums.ub(), tile.ub(), 1, padded_size(tile));  // Widens f16.
  }
  for (Index rows = height; rows > 1; rows = ceil_div(rows, 2)) {
    lanewise(core, &Core::vadd, sums.ub(), sums.ub(), sums.ub(ceil_div(rows, 2)),
             rows / 2 * sums.pitch);
  }
}

/// Each row of `out` is the sum of its share of the rows of `in`.
void launch_row_sums(Tik& tik, const Matrix& out, const Matrix& in, const Scaling& scaling,
                     Source at) {
  const Index width = band_width(tik.chip(), in.cols());
  const Index bands = ceil_div(in.cols(), width);
  const Index jobs = out.rows() * bands;
  const auto body = [&](Core& core) {
    const Scope frame = core.frame(at);
    auto tiles = core.ring<Buffer::UB>(in.dtype(), "members", {kTileSize}, 2);
    auto totals = core.ring<Buffer::UB>(DType::f32, "totals", {kTileSize}, 2);
    auto spares = core.ring<Buffer::UB>(DType::f32, "spare", {kStripElements}, 2);
    for (Index job = core.block_idx(); job < jobs; job += core.block_num()) {
      const Extent row{job / bands, 1};
      const Extent cols{job % bands * width, width};
      const Matrix band = in.block(share(in.rows(), row.begin, out.rows()), cols);
      const Index pitch = padded_pitch(in.dtype(), band.cols());
      const Matrix sums = row_major(totals.next(), kTileSize / pitch, band.cols(), pitch);
      sum_rows(core, sums, band, tiles);
      const Strip strip{0, 0, row, cols, sums.row_block(0, 1), spares.next()};
      scaling.apply(core, strip);
      copy(core, out.block(row, cols), strip.values);
    }
  };
  tik.launch(Unit::vector, std::min(jobs, tik.chip().vector_cores), body, at);
}

}  // namespace

Index member_sum_ub_bytes() { return 2 * (2 * kTileSize + kStripElements) * size_of(DType::f32); }

void launch_member_sum(Tik& tik, const Matrix& out, const Matrix& batch, const Scaling& scaling,
                       Source at) {
  const Chip& chip = tik.chip();
  const Index count = out.rows() * out.cols();
  Matrix members = row_major(batch.start, batch.members, count);

  // Few columns cannot occupy the chip, so groups of members are summed first.
  const Index width = band_width(chip, count);
  const Index tiles_down = batch.members / (kTileSize / width);
  const Index groups = std::min(chip.vector_cores / ceil_div(count, width), tiles_down);
  if (groups > 1 && tiles_down >= kTilesWorthALaunch) {
    const Matrix partial = row_major(
        tik.workspace(DType::f32, out.start.tensor->name + "_groups", {groups, count}, {}, at));
    launch_row_sums(tik, partial, members, {}, at);
    members = partial;
  }
  launch_row_sums(tik, row_major(out.start, 1, count), members,
                  scaling.with(row_major(scaling.c.start, 1, count)), at);
}

}  // namespace tiksim::gemm
