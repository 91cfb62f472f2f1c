// The host's choice of a tiling: first the split over cores, then the base sizes, then L1.
#include <limits>

#include "tiksim/ascendc/matmul.hpp"

namespace tiksim::ascendc {
namespace {

using Sizes = TilingWish::Sizes;

enum Axis : std::uint8_t { kM, kN, kK };

constexpr Index kSumBytes = 4;
constexpr Index kWordBytes = 8;
/// A longer side leaves too little of L0 for K.
constexpr Index kLongestBase = 256;
/// The multiply-adds that the cube does while one element comes from GM, roughly.
constexpr double kWorkPerElement = 64;
/// Many kernels never call SetTail, so equal parts are worth some idle cores.
constexpr double kCostOfTails = 1.5;

/// What a base size must be a multiple of: a fractal, in the way that the matrix is stored.
Index base_unit(const TilingWish& wish, Axis axis) {
  const auto block = [](Index bits) { return std::max(kFractalRows, 8 * kBlockBytes / bits); };
  if (axis == kM) return wish.a_transposed ? block(wish.a_bits) : kFractalRows;
  if (axis == kN)
    return std::max(wish.b_transposed ? kFractalRows : block(wish.b_bits), block(wish.c_bits));
  return block(std::min(wish.a_bits, wish.b_bits));
}

bool is_within(Index size, Index least, Index most) {
  return size >= least && (most <= 0 || size <= most);
}

/// The sizes along an axis that a core may get.
std::vector<Index> shares_of(const TilingWish& wish, Axis axis) {
  if (wish.single[axis] > 0) return {wish.single[axis]};
  const Index all = wish.shape[axis];
  const Index unit = wish.single_unit[axis] > 1 ? wish.single_unit[axis]
                     : wish.base[axis] > 0      ? wish.base[axis]
                                                : base_unit(wish, axis);
  std::vector<Index> shares;
  for (Index parts = 1; parts <= (axis != kK || wish.splits_k ? wish.cores : 1); ++parts) {
    const Index share = std::min(all, round_up(ceil_div(all, parts), unit));
    if (is_within(share, std::min(all, wish.least_single[axis]), wish.most_single[axis]) &&
        (shares.empty() || shares.back() != share))
      shares.push_back(share);
  }
  return shares;
}

Index cores_for(const Sizes& shape, const Sizes& single) {
  Index cores = 1;
  for (const Axis axis : {kM, kN, kK}) cores *= ceil_div(shape[axis], single[axis]);
  return cores;
}

/// The split with which the busiest core has the least to multiply, to load and to store. Of equal
/// ones it is that with the fewest rows, whose parts of A and C are contiguous.
std::optional<Sizes> choose_split(const TilingWish& wish) {
  std::optional<Sizes> best;
  std::pair<Index, double> least{std::numeric_limits<Index>::max(), 0};
  for (const Index m : shares_of(wish, kM)) {
    for (const Index n : shares_of(wish, kN)) {
      for (const Index k : shares_of(wish, kK)) {
        const Index moved = (m + n) * k + m * n;
        const Index too_many = std::max<Index>(cores_for(wish.shape, {m, n, k}) - wish.cores, 0);
        const bool has_tails =
            wish.shape[kM] % m != 0 || wish.shape[kN] % n != 0 || wish.shape[kK] % k != 0;
        const double work = static_cast<double>(m * n) * static_cast<double>(k) +
                            kWorkPerElement * static_cast<double>(moved);
        const std::pair cost{too_many, has_tails ? kCostOfTails * work : work};
        if (cost <= least) std::tie(least, best) = std::pair{cost, Sizes{m, n, k}};
      }
    }
  }
  return best;
}

std::vector<Index> bases_of(const TilingWish& wish, const Sizes& single, Axis axis) {
  if (wish.base[axis] > 0) return {wish.base[axis]};
  const Index unit = base_unit(wish, axis);
  const Index all = round_up(single[axis], unit);
  std::vector<Index> bases;
  for (Index base = unit; base <= std::min(all, std::max(kLongestBase, wish.least_base[axis]));
       base += unit) {
    if (is_within(base, std::min(all, wish.least_base[axis]), wish.most_base[axis]))
      bases.push_back(base);
  }
  return bases;
}

Index l1_for_panels(const TilingWish& wish, Index base_n) {
  return wish.l1 -
         base_n * ((wish.has_bias ? kSumBytes : 0) + (wish.has_quant_words ? kWordBytes : 0));
}

/// The deepest tiles that fit L0 twice, or else once. 0 where none do.
Index base_k_for(const TilingWish& wish, Index m, Index n, Index k) {
  const Index deepest =
      std::min({8 * wish.l0a / (m * wish.a_bits), 8 * wish.l0b / (n * wish.b_bits),
                8 * l1_for_panels(wish, n) / (m * wish.a_bits + n * wish.b_bits)});
  if (wish.base[kK] > 0) return wish.base[kK] <= deepest ? wish.base[kK] : 0;
  const Index unit = base_unit(wish, kK);
  const Index most = wish.most_base[kK] > 0 ? wish.most_base[kK] : round_up(k, unit);
  const Index copies = deepest >= 2 * unit ? 2 : 1;
  return round_down(std::min({deepest / copies, most, round_up(k, unit)}), unit);
}

/// The base sizes with which A and B are read the fewest times. Of equal ones, those that divide
/// the core's part most evenly, and then the widest, whose rows of C are longest.
std::optional<Sizes> choose_bases(const TilingWish& wish, const Sizes& single) {
  std::optional<Sizes> best;
  std::array<Index, 3> least{std::numeric_limits<Index>::max()};
  for (const Index m : bases_of(wish, single, kM)) {
    for (const Index n : bases_of(wish, single, kN)) {
      const Index k = base_k_for(wish, m, n, single[kK]);
      if (k <= 0 || m * n * kSumBytes > wish.l0c ||
          (wish.has_bias && n * kSumBytes > wish.bias_table) ||
          (wish.c_in_ub && m * n * wish.c_bits / 8 > wish.ub))
        continue;
      const Index down = ceil_div(single[kM], m);
      const Index across = ceil_div(single[kN], n);
      const std::array cost{down * single[kN] + across * single[kM], down * m * across * n, -n};
      if (cost < least) std::tie(least, best) = std::pair{cost, Sizes{m, n, k}};
    }
  }
  return best;
}

}  // namespace

bool choose_tiling(const TilingWish& wish, CubeTiling& tiling) {
  if (std::ranges::min(wish.shape) <= 0 || wish.cores <= 0) return false;
  const std::optional<Sizes> single = choose_split(wish);
  const std::optional<Sizes> base = single ? choose_bases(wish, *single) : std::nullopt;
  if (!base) return false;

  const auto set = [](std::int32_t& field, Index value) {
    field = static_cast<std::int32_t>(value);
  };
  const auto [m, n, k] = *base;
  set(tiling.usedCoreNum, std::min(cores_for(wish.shape, *single), wish.cores));
  set(tiling.singleCoreM, (*single)[kM]);
  set(tiling.singleCoreN, (*single)[kN]);
  set(tiling.singleCoreK, (*single)[kK]);
  set(tiling.baseM, m);
  set(tiling.baseN, n);
  set(tiling.baseK, k);
  tiling.dbL0A = 2 * m * k * wish.a_bits / 8 <= wish.l0a ? 2 : 1;
  tiling.dbL0B = 2 * n * k * wish.b_bits / 8 <= wish.l0b ? 2 : 1;
  tiling.dbL0C = 2 * m * n * kSumBytes <= wish.l0c ? 2 : 1;
  tiling.isBias = wish.has_bias ? 1 : 0;
  tiling.batchM = tiling.batchN = tiling.singleBatchM = tiling.singleBatchN = 1;
  // Where a panel holds all of K, it stays in L1 while the other side moves. The larger one stays.
  set(tiling.iterateOrder, wish.order.value_or(m * wish.a_bits > n * wish.b_bits ? 1 : 0));
  return choose_steps(tiling, wish.a_bits, wish.b_bits, l1_for_panels(wish, n));
}

}  // namespace tiksim::ascendc
