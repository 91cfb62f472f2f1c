// A rough model of the time of a tiling, in cycles. Its rates are those of docs/timing.md for the
// 910B. Its weights were fitted to 991 simulated runs of 48 random shapes on the 910b3.
#include "matmul/defaults.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "tiksim/tiles/copy.hpp"
#include "tiksim/tiles/cube.hpp"

namespace tiksim::matmul {
namespace {

using tiles::GemmShape;
using tiles::Tiling;

constexpr Index kLineBytes = 512;

/// The cycles of a load where L2 has it, and where it must come from HBM.
struct LoadCycles {
  double hit = 0;
  double miss = 0;
};

/// The mean for a row of `bytes`, over the places in a line at which such rows start.
LoadCycles row_cycles(Index bytes, Index pitch) {
  const LoadCycles streamed{bytes / 128.0, bytes / 57.6};
  if (bytes >= pitch) return streamed;
  const Index step = std::gcd(std::gcd(bytes, pitch), kLineBytes);
  const double weight = static_cast<double>(step) / kLineBytes;
  LoadCycles mean;
  for (Index start = 0; start < kLineBytes; start += step) {
    const Index lines = ceil_div(start + bytes, kLineBytes);
    const double joining = start == 0 || lines == 1 ? 0 : start % 128 == 0 ? 4 : 27;
    const double hit = std::max(2.94 * lines, streamed.hit) + joining;
    // Short rows share their lines with the next chunk, which then finds them in L2.
    const double new_lines = lines * std::min(1.0, (bytes + 256.0) / kLineBytes);
    mean.hit += weight * hit;
    mean.miss += weight * std::max({hit, streamed.miss, 11.5 * new_lines});
  }
  return mean;
}

/// `sharers` cores read the same chunks, each starting `apart` chunks after the one before. This is
/// the share of the chunks that the unluckiest of them is the first to ask for.
double first_readers_share(Index sharers, Index apart, Index chunks) {
  std::set<Index> starts{chunks};
  for (Index i = 0; i < sharers; ++i) starts.insert(i * apart % chunks);
  Index widest = 0;
  Index before = 0;
  for (const Index start : starts) widest = std::max(widest, start - std::exchange(before, start));
  return static_cast<double>(widest) / chunks;
}

/// Limits that are close to each other also delay each other, so this is a little above the
/// largest.
double soft_max(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += time * time * time * time * time * time;
  return std::cbrt(std::sqrt(sum));
}

class Estimator {
 public:
  Estimator(const Chip& chip, const GemmShape& shape, BLayout layout, Index cores)
      : shape_(shape),
        size_(size_of(shape.dtype)),
        layout_(layout),
        cores_(cores),
        packed_(!chip.has(Op::data_move_nd2nz, shape.dtype)) {}

  double cycles(const Tiling& tiling, bool along_m) {
    const auto [type, m, n, k, batch] = shape_;
    const Index rows = std::min(tiling.m, m);
    const Index cols = std::min(tiling.n, n);
    const Index down = ceil_div(m, tiling.m);
    const Index across = ceil_div(n, tiling.n);
    const Index waves = ceil_div(down * across, cores_);
    const Index active = std::min(down * across, cores_);

    // One operand is shared by neighbouring cores, and the other by cores a band apart.
    const auto [band, bands] = along_m ? std::pair(across, down) : std::pair(down, across);
    const Index chunks = ceil_div(round_up(k, tiling.k), std::lcm(tiling.l1_ka, tiling.l1_kb));
    const Index neighbours = std::min(band, active);
    const Index distant = std::clamp<Index>(active / band, 1, bands);
    const double near_misses = first_readers_share(neighbours, 1, chunks) * neighbours / band;
    const double far_misses = first_readers_share(distant, band, chunks) * distant / bands;

    const Index a_chunks = ceil_div(k, tiling.l1_ka);
    const Index b_chunks = ceil_div(k, tiling.l1_kb);
    const LoadCycles a = panel(rows, k, tiling.l1_ka, k, packed_);
    const LoadCycles b = layout_ == BLayout::nk
                             ? panel(cols, k, tiling.l1_kb, k, packed_)
                             : panel(k, cols, cols, n, packed_ || layout_ == BLayout::nz);
    const auto mixed = [](LoadCycles load, double misses) {
      return 0.84 * load.hit + 0.53 * misses * (load.miss - load.hit);
    };

    const Index tall = ceil_div(rows, 16);
    const Index wide = ceil_div(cols, 16);
    const Index deep = ceil_div(k, per_block(type));
    const Index steps = ceil_div(k, tiling.k);
    const Index step_fractals = tiling.k / per_block(type);
    const Index l0_loads =
        std::min(tall, step_fractals) +
        (layout_ == BLayout::nk && size_ == 2 ? 1 : std::min(wide, step_fractals));
    const double into_l0 = (2.0 * tall + 4.0 * wide) * deep;
    const double cube = (size_ == 4 ? 2.0 : 1.0) * tall * wide * deep;

    const double load = mixed(a, along_m ? near_misses : far_misses) +
                        mixed(b, along_m ? far_misses : near_misses) + 8.0 * (a_chunks + b_chunks) +
                        0.6 * into_l0;
    const double compute =
        std::max(0.83 * cube + 60.0 * steps, 0.72 * into_l0 + 0.8 * steps * l0_loads);
    const double round_trips =
        0.73 * (load + compute + 510.0 * std::max(a_chunks, b_chunks)) / tiling.l1_buffers;
    const double drain = rows * cols * (size_ == 2 ? 2 : 4) / 114.0;
    const double hbm = 0.43 * (m + n) * k * size_ / 862;
    const double l2 = 0.8 * down * across * (rows + cols) * k * size_ / 3265;

    // Nothing overlaps the first chunks of a tile, nor the last chunk and the drain of the last
    // one.
    const double first_chunks = a.miss / a_chunks + b.miss / b_chunks;
    const double ends = (0.5 + 0.16 * (waves - 1)) * first_chunks +
                        0.5 * compute / std::min(a_chunks, b_chunks) + drain;
    return 33.0 * active +
           soft_max({waves * soft_max({load, compute, round_trips, drain}), hbm, l2}) + ends;
  }

 private:
  /// For `rows` of `length` elements that lie `pitch` apart, loaded `chunk` elements at a time.
  LoadCycles panel(Index rows, Index length, Index chunk, Index pitch, bool in_fractals) {
    chunk = std::min(chunk, length);
    const std::pair key(chunk * size_, in_fractals ? 0 : pitch * size_);
    if (!rows_.contains(key)) rows_[key] = row_cycles(key.first, key.second);
    const double count = static_cast<double>(rows * length) / chunk;
    const double least = !in_fractals && tiles::loads_row_by_row(shape_.dtype, pitch) ? 25 : 0;
    return {count * std::max(least, rows_[key].hit), count * std::max(least, rows_[key].miss)};
  }

  GemmShape shape_;
  Index size_;
  BLayout layout_;
  Index cores_;
  bool packed_;
  std::map<std::pair<Index, Index>, LoadCycles> rows_;
};

std::set<Index> sizes_within(Index extent, Index unit, std::initializer_list<Index> sizes) {
  std::set<Index> within;
  for (const Index size : sizes) within.insert(round_up(std::min(size, extent), unit));
  return within;
}

/// Every tiling with that m and n that fits and is worth a look.
std::vector<Tiling> candidates(const Chip& chip, const GemmShape& shape, Index m, Index n,
                               bool one_wave) {
  const DType type = shape.dtype;
  const auto fits_l0 = [&](Index k, Index copies) {
    return copies * tiles::operand_space(type, std::max(m, n), k) * size_of(type) <=
           std::min(chip.usable(Buffer::L0A), chip.usable(Buffer::L0B));
  };
  const Index unit = tiles::tile_unit(type);
  Index deepest = 256;
  while (deepest > unit && (!fits_l0(deepest, 2) || deepest >= 2 * shape.k)) deepest /= 2;
  if (!fits_l0(deepest, 1) || 4 * m * n > chip.usable(Buffer::L0C)) return {};

  std::vector<Tiling> all;
  for (const Index k : std::set{deepest, std::min<Index>(deepest, 64)}) {
    // Chunks of one step cannot bridge the pause between two tiles. But ragged rows want very long
    // chunks, which may leave the other operand no more room than that.
    const bool ragged = shape.k * size_of(type) % 128 != 0;
    const Index shortest = one_wave || ragged || k > 64 ? k : 2 * k;
    const std::set<Index> chunks =
        sizes_within(shape.k, k, {shortest, 2 * k, std::max<Index>(128, k), 256, 512, 1024, 2048});
    for (const Index ka : chunks) {
      for (const Index kb : chunks) {
        for (const Index buffers : {1, 2, 3}) {
          if (buffers == 1 && std::min(ka, kb) < shape.k) continue;
          const Tiling tiling{m, n, k, ka, kb, buffers};
          if (tiling.l1_bytes(type) <= chip.usable(Buffer::L1)) all.push_back(tiling);
        }
      }
    }
  }
  return all;
}

}  // namespace

std::optional<Defaults> choose_defaults(const Chip& chip, const GemmShape& shape, BLayout layout,
                                        Index cores) {
  Estimator estimator(chip, shape, layout, cores);
  const Index share = std::min<Index>(2048, ceil_div(shape.n, cores));
  const Index unit = tiles::tile_unit(shape.dtype);
  std::optional<Defaults> best;
  double fewest = 0;
  for (const Index m : sizes_within(shape.m, 16, {16, 32, 64, 96, 128, 160, 192, 256})) {
    for (const Index n :
         sizes_within(shape.n, unit, {16, 32, 64, 128, 192, 256, 512, 1024, 2048, share})) {
      const bool one_wave = ceil_div(shape.m, m) * ceil_div(shape.n, n) <= cores;
      for (const Tiling& tiling : candidates(chip, shape, m, n, one_wave)) {
        for (const bool along_m : {true, false}) {
          const double cycles = estimator.cycles(tiling, along_m);
          if (best && cycles >= fewest) continue;
          best = {tiling, along_m};
          fewest = cycles;
        }
      }
    }
  }
  return best;
}

}  // namespace tiksim::matmul
