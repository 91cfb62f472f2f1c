// The parameters that every fused attention kernel has.
#include <cmath>

#include "attention/flash/buffers.hpp"

namespace tiksim::flash {
namespace {

constexpr double kMaxScale = 1e6;
constexpr Index kKeyUnit = 64;
constexpr Index kMostUsualKeys = 512;
constexpr Index kBorrowedBytes = 1024;  // A reduction takes this much more UB while it runs.

PerBuffer<Index> bytes_for(const Tik& tik, const Tiles& tiles) {
  const Channels channels(tiles);
  PerBuffer<Index> bytes = tik.buffer_use(
      both_units(tik.chip()), [&](Core& core) { const Buffers buffers(core, tiles, channels); });
  bytes[Buffer::UB] += kBorrowedBytes;
  return bytes;
}

bool fits_as_it_is(const Tik& tik, const Tiles& tiles) {
  const PerBuffer<Index> bytes = bytes_for(tik, tiles);
  return std::ranges::all_of(std::array{Buffer::UB, Buffer::L1}, [&](Buffer buffer) {
    return bytes[buffer] <= tik.chip().usable(buffer);
  });
}

/// Also sets `common_copies`, to as many as there is room for.
bool fit(const Tik& tik, Tiles& tiles) {
  for (tiles.common_copies = tiles.common_keys > 0 ? 2 : 0; !fits_as_it_is(tik, tiles);
       --tiles.common_copies) {
    if (tiles.common_copies == 0) return false;
  }
  return true;
}

}  // namespace

double declare_scale(Tik& tik, Index dim) {
  const double scale = tik.param("scale", 1 / std::sqrt(static_cast<double>(dim)),
                                 "multiplies the scores; 1/sqrt(dim) by default");
  if (!(std::abs(scale) <= kMaxScale)) tik.refuse("scale must be from -1e6 to 1e6");
  return scale;
}

Tiles declare_tiles(Tik& tik, DType dtype, Index dim, const std::vector<Index>& queries,
                    Index common_keys) {
  require_type(tik, dtype);
  tik.require(Op::vexp, DType::f32);
  tik.require(Op::vdiv, DType::f32);

  // Fewer queries are better than steps so short that they do not pay for their hand-offs.
  Tiles tiles{.dtype = dtype, .dim = dim, .keys = 2 * kKeyUnit, .common_keys = common_keys};
  for (const Index count : queries) {
    tiles.queries = count;
    if (fit(tik, tiles)) break;
  }
  tiles.keys = kMostUsualKeys;
  while (tiles.keys > kKeyUnit && !fit(tik, tiles)) tiles.keys -= kKeyUnit;
  tiles.keys = tik.param("tile_keys", tiles.keys, "keys of one step of the online softmax",
                         {kKeyUnit, 960, kKeyUnit});
  tik.tunable("tile_keys",
              {Index{128}, Index{192}, Index{256}, Index{320}, Index{384}, Index{448}, Index{512}});

  // The user's step may be longer than ours. It then costs queries first, and then a copy in L1.
  for (const Index count : queries) {
    if (count < tiles.queries && !fit(tik, tiles)) tiles.queries = count;
  }
  if (!fit(tik, tiles)) tiles.l1_copies = 1;
  const PerBuffer<Index> bytes = bytes_for(tik, tiles);
  for (const Buffer buffer : {Buffer::UB, Buffer::L1, Buffer::L0A, Buffer::L0B, Buffer::L0C})
    require_room(tik, buffer, bytes[buffer], "a step", "Lower tile_keys or dim");
  return tiles;
}

}  // namespace tiksim::flash
