#include "tiksim/tiles/tiling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "tiksim/tiles/cube.hpp"

namespace tiksim::tiles {
namespace {

constexpr Index kAccumulatorBytes = 4;
constexpr Index kMaxMmadSize = 4080;

/// Cycles for each 16 of k, roughly: the busiest core's tiles, each bound by the cube or by loads
/// from GM at a fractal every four cycles.
Index relative_cost(const GemmShape& shape, Index cores, Index m, Index n) {
  const Index tiles = element_count({shape.batch, ceil_div(shape.m, m), ceil_div(shape.n, n)});
  const Index loads = 4 * (m + n) / 16;
  const Index each = 8 * std::max(m * n / kTileElements, loads) + loads;
  return element_count({ceil_div(std::min<Index>(tiles, Index{1} << 40), cores), each});
}

void choose_output_tile(const Chip& chip, const GemmShape& shape, Index cores, Tiling& tiling) {
  const Index unit = tile_unit(shape.dtype);
  const auto choices = [&](Index given, Index extent) {
    if (given != 0) return std::vector{given};
    std::vector<Index> sizes;
    for (Index size = unit; size <= 256; size *= 2)
      sizes.push_back(std::min(size, round_up(extent, unit)));
    return sizes;
  };
  const std::vector<Index> ms = choices(tiling.m, shape.m);
  const std::vector<Index> ns = choices(tiling.n, shape.n);
  const auto fits_l0 = [&](Buffer buffer, Index given, Index size) {
    return given != 0 || size * tiling.k * size_of(shape.dtype) <= chip.usable(buffer);
  };
  Index best_m = ms.front();
  Index best_n = ns.front();
  Index least = std::numeric_limits<Index>::max();
  for (const Index m : ms) {
    for (const Index n : ns) {
      const Index cost = relative_cost(shape, cores, m, n);
      if (cost < least && m * n * kAccumulatorBytes <= chip.usable(Buffer::L0C) &&
          fits_l0(Buffer::L0A, tiling.m, m) && fits_l0(Buffer::L0B, tiling.n, n)) {
        std::tie(least, best_m, best_n) = std::tuple(cost, m, n);
      }
    }
  }
  tiling.m = best_m;
  tiling.n = best_n;
}

/// The deepest that leaves L0A and L0B double-buffered, and divides the chunks that were given.
Index choose_depth(const Chip& chip, const GemmShape& shape, const Tiling& tiling) {
  const auto fits = [&](Buffer buffer, Index extent, Index k) {
    return 2 * operand_space(shape.dtype, extent, k) * size_of(shape.dtype) <= chip.usable(buffer);
  };
  const Index unit = tile_unit(shape.dtype);
  auto k = static_cast<Index>(std::bit_ceil(std::clamp<std::uint64_t>(shape.k, unit, 256)));
  while (k > unit && !(fits(Buffer::L0A, tiling.m, k) && fits(Buffer::L0B, tiling.n, k) &&
                       tiling.l1_ka % k == 0 && tiling.l1_kb % k == 0)) {
    k /= 2;
  }
  return k;
}

}  // namespace

Index Tiling::l1_bytes(DType type) const {
  return l1_buffers * size_of(type) *
         (operand_space(type, m, l1_ka) + operand_space(type, l1_kb, n));
}

Tiling complete_tiling(const Chip& chip, const GemmShape& shape, Index cores, Tiling given) {
  choose_output_tile(chip, shape, cores, given);
  if (given.k == 0) given.k = choose_depth(chip, shape, given);
  if (given.l1_buffers == 0) given.l1_buffers = 2;
  for (Index steps = std::min<Index>(4, ceil_div(shape.k, given.k));; --steps) {
    Tiling tiling = given;
    if (tiling.l1_ka == 0) tiling.l1_ka = steps * tiling.k;
    if (tiling.l1_kb == 0) tiling.l1_kb = steps * tiling.k;
    if (steps == 1 || tiling.l1_bytes(shape.dtype) <= chip.usable(Buffer::L1)) return tiling;
  }
}

void require_tiling(const Tik& tik, DType type, const Tiling& tiling) {
  tik.require(Op::mmad, accumulator_of(type), type);
  if (tiling.unit_flag && !tik.chip().features.unit_flag)
    tik.refuse(fmt::format("{} has no unit flag. Set unit_flag=false", tik.chip().name));
  if (std::max({tiling.m, tiling.n, tiling.k}) > kMaxMmadSize)
    tik.refuse(fmt::format("tile_m, tile_n and tile_k are at most {}", kMaxMmadSize));

  const auto tile = [](std::string_view what, Index rows, Index cols) {
    return fmt::format("a {} x {} {}", rows, cols, what);
  };
  const Index size = size_of(type);
  require_room(tik, Buffer::L0C, tiling.m * tiling.n * kAccumulatorBytes,
               tile("accumulator", tiling.m, tiling.n), "Lower tile_m or tile_n");
  require_room(tik, Buffer::L0A, operand_space(type, tiling.m, tiling.k) * size,
               tile("tile of a", tiling.m, tiling.k), "Lower tile_m or tile_k");
  require_room(tik, Buffer::L0B, operand_space(type, tiling.k, tiling.n) * size,
               tile("tile of b", tiling.k, tiling.n), "Lower tile_k or tile_n");
  require_room(
      tik, Buffer::L1, tiling.l1_bytes(type),
      fmt::format("{} x ({} and {})", tiling.l1_buffers, tile("chunk of a", tiling.m, tiling.l1_ka),
                  tile("chunk of b", tiling.l1_kb, tiling.n)),
      "Use shorter chunks or fewer l1_buffers");
}

void require_drain(const Tik& tik, DType type, DType out) {
  const DType sum = accumulator_of(type);
  if (is_float(sum) ? !is_float(out) : out != sum) {
    tik.refuse(fmt::format("products of {} cannot be stored as {}. Use {}", name_of(type),
                           name_of(out), is_float(sum) ? "a float type" : name_of(sum)));
  }
  if (out != sum) tik.require(tik.chip().has(Op::fixpipe) ? Op::fixpipe : Op::tensor_mov, out, sum);
}

void require_room(const Tik& tik, Buffer buffer, Index bytes, std::string_view what,
                  std::string_view mend) {
  const Index available = tik.chip().usable(buffer);
  if (bytes <= available) return;
  tik.refuse(fmt::format("{} B of {} are needed for {}, but {} has {} B. {}", with_commas(bytes),
                         name_of(buffer), what, tik.chip().name, with_commas(available), mend));
}

void require_steps(const Tik& tik, const Shape& factors, std::string_view mend) {
  const Index steps = element_count(factors);
  if (steps <= kMaxSteps) return;
  tik.refuse(fmt::format("this takes {} tile steps, and the limit is {}. {}", with_commas(steps),
                         with_commas(kMaxSteps), mend));
}

}  // namespace tiksim::tiles
