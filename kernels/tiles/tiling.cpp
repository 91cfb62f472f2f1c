#include "tiksim/tiles/tiling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "tiksim/tiles/cube.hpp"

namespace tiksim::tiles {
namespace {

constexpr Index kAccumulatorBytes = 4;
constexpr Index kMaxMmadSize = 4080;
/// To outweigh its latency, a load from GM covers four mmads or 64 KiB, but at most 2,048 of k.
constexpr Index kChunkSteps = 4;
constexpr Index kChunkBytes = 64 * 1024;
constexpr Index kMaxChunk = 2048;

/// Cycles for each 16 of k, roughly. The busiest core's tiles are each bound by the cube or by
/// their loads, and all cores share GM. The weights were fitted to sweeps of tile_m and tile_n.
double relative_cost(const Chip& chip, const GemmShape& shape, Index cores, Index m, Index n) {
  const auto tiles =
      static_cast<double>(element_count({shape.batch, ceil_div(shape.m, m), ceil_div(shape.n, n)}));
  const double per_core = tiles / static_cast<double>(cores);
  // Rows of b that start inside a line of L2 and leave it take longer to load.
  const Index row_bytes = n * size_of(shape.dtype);
  const bool straddles = chip.has(Op::data_move_nd2nz, shape.dtype) && n < shape.n &&
                         row_bytes % 512 != 0 && 512 % row_bytes != 0;
  const Index fractals = (m + (straddles ? 3 * n / 2 : n)) / 16;
  const Index each = std::max(m * n / kTileElements, 3 * fractals) + 32;
  return std::ceil(per_core) * static_cast<double>(each) + per_core * static_cast<double>(fractals);
}

/// The deepest that leaves L0A and L0B double-buffered, and divides the chunks that were given.
Index choose_depth(const Chip& chip, const GemmShape& shape, const Tiling& tiling) {
  const auto fits = [&](Buffer buffer, Index extent, Index k) {
    return 2 * operand_space(shape.dtype, extent, k) * size_of(shape.dtype) <= chip.usable(buffer);
  };
  const Index unit = tile_unit(shape.dtype);
  auto k = static_cast<Index>(std::bit_ceil(std::clamp<std::uint64_t>(shape.k, unit, 256)));
  const auto suits = [&] {
    return fits(Buffer::L0A, tiling.m, k) && fits(Buffer::L0B, tiling.n, k) &&
           tiling.l1_ka % k == 0 && tiling.l1_kb % k == 0;
  };
  while (k > unit && !suits()) k /= 2;
  return k;
}

/// Fills the rest of a tiling whose m and n are set.
Tiling with_depths(const Chip& chip, const GemmShape& shape, Tiling given) {
  if (given.k == 0) given.k = choose_depth(chip, shape, given);
  if (given.l1_buffers == 0) given.l1_buffers = 2;
  const Index most = std::min(ceil_div(shape.k, given.k), std::max<Index>(1, kMaxChunk / given.k));
  const auto chunk = [&](Index extent, Index steps) {
    const Index step_bytes = extent * given.k * size_of(shape.dtype);
    if (steps == kChunkSteps) steps = std::max(steps, kChunkBytes / step_bytes);
    return std::min(steps, most) * given.k;
  };
  for (Index steps = kChunkSteps;; --steps) {
    Tiling tiling = given;
    if (tiling.l1_ka == 0) tiling.l1_ka = chunk(given.m, steps);
    if (tiling.l1_kb == 0) tiling.l1_kb = chunk(given.n, steps);
    if (steps == 1 || tiling.l1_bytes(shape.dtype) <= chip.usable(Buffer::L1)) return tiling;
  }
}

bool fits_chip(const Chip& chip, DType type, const Tiling& tiling) {
  return tiling.m * tiling.n * kAccumulatorBytes <= chip.usable(Buffer::L0C) &&
         operand_space(type, tiling.m, tiling.k) * size_of(type) <= chip.usable(Buffer::L0A) &&
         operand_space(type, tiling.k, tiling.n) * size_of(type) <= chip.usable(Buffer::L0B) &&
         tiling.l1_bytes(type) <= chip.usable(Buffer::L1);
}

}  // namespace

Index Tiling::l1_bytes(DType type) const {
  return l1_buffers * size_of(type) *
         (operand_space(type, m, l1_ka) + operand_space(type, l1_kb, n));
}

Tiling complete_tiling(const Chip& chip, const GemmShape& shape, Index cores, Tiling given) {
  const auto choices = [&](Index size_given, Index extent, std::vector<Index> sizes) {
    if (size_given != 0) return std::vector{size_given};
    for (Index& size : sizes) size = round_up(std::min(size, extent), tile_unit(shape.dtype));
    return sizes;
  };
  const std::vector<Index> ms = choices(given.m, shape.m, {16, 32, 64, 96, 128, 160, 192, 256});
  const std::vector<Index> ns = choices(given.n, shape.n, {16, 32, 64, 128, 192, 256});
  const auto with_tile = [&](Index m, Index n) {
    given.m = m;
    given.n = n;
    return with_depths(chip, shape, given);
  };
  // If none fits, the smallest is the one to refuse.
  Tiling best = with_tile(ms.front(), ns.front());
  for (const Index m : ms) {
    for (const Index n : ns) {
      if (relative_cost(chip, shape, cores, m, n) >=
          relative_cost(chip, shape, cores, best.m, best.n))
        continue;
      if (const Tiling tiling = with_tile(m, n); fits_chip(chip, shape.dtype, tiling))
        best = tiling;
    }
  }
  return best;
}

void require_tiling(const Tik& tik, DType type, const Tiling& tiling, std::string_view mend) {
  tik.require(Op::mmad, accumulator_of(type), type);
  if (tiling.unit_flag && !tik.chip().features.unit_flag)
    tik.refuse(fmt::format("{} has no unit flag. Set unit_flag=false", tik.chip().name));
  if (std::max({tiling.m, tiling.n, tiling.k}) > kMaxMmadSize)
    tik.refuse(fmt::format("tile_m, tile_n and tile_k are at most {}", kMaxMmadSize));

  const auto tile = [](std::string_view what, Index rows, Index cols) {
    return fmt::format("a {} x {} {}", rows, cols, what);
  };
  const auto or_else = [&](std::string_view usual) { return mend.empty() ? usual : mend; };
  const Index size = size_of(type);
  require_room(tik, Buffer::L0C, tiling.m * tiling.n * kAccumulatorBytes,
               tile("accumulator", tiling.m, tiling.n), or_else("Lower tile_m or tile_n"));
  require_room(tik, Buffer::L0A, operand_space(type, tiling.m, tiling.k) * size,
               tile("tile of a", tiling.m, tiling.k), or_else("Lower tile_m or tile_k"));
  require_room(tik, Buffer::L0B, operand_space(type, tiling.k, tiling.n) * size,
               tile("tile of b", tiling.k, tiling.n), or_else("Lower tile_k or tile_n"));
  require_room(
      tik, Buffer::L1, tiling.l1_bytes(type),
      fmt::format("{} x ({} and {})", tiling.l1_buffers, tile("chunk of a", tiling.m, tiling.l1_ka),
                  tile("chunk of b", tiling.l1_kb, tiling.n)),
      or_else("Use shorter chunks or fewer l1_buffers"));
}

void require_drain(const Tik& tik, DType type, DType out) {
  const DType sum = accumulator_of(type);
  if (is_float(sum) ? !is_float(out) : out != sum) {
    tik.refuse(fmt::format("products of {} cannot be stored as {}. Use {}", name_of(type),
                           name_of(out), is_float(sum) ? "a float type" : name_of(sum)));
  }
  if (out != sum) tik.require(tik.chip().has(Op::fixpipe) ? Op::fixpipe : Op::tensor_mov, out, sum);
}

}  // namespace tiksim::tiles
