// How a product is cut to fit the buffers.
#pragma once

#include "tiksim/tiles/limits.hpp"

namespace tiksim::tiles {

/// `batch` products of m x k by k x n.
struct GemmShape {
  DType dtype = DType::f16;
  Index m = 0;
  Index n = 0;
  Index k = 0;
  Index batch = 1;
};

/// A size of 0 is left to `complete_tiling`.
struct Tiling {
  Index m = 0;  ///< m, n and k of one mmad.
  Index n = 0;
  Index k = 0;
  Index l1_ka = 0;  ///< k per load from GM, for a and for b; multiples of `k`.
  Index l1_kb = 0;
  Index l1_buffers = 0;
  Index accumulators = 2;  ///< Tiles in L0C, as far as they fit.
  bool unit_flag = false;

  /// What a `BlockGemm` takes of L1.
  Index l1_bytes(DType type) const;
};

/// Tile sizes along k are multiples of this, and along m and n too where loads transpose.
constexpr Index tile_unit(DType type) { return size_of(type) == 1 ? 32 : 16; }

/// Fills the sizes that `given` leaves open, so as to keep `cores` cores busy.
Tiling complete_tiling(const Chip& chip, const GemmShape& shape, Index cores, Tiling given = {});

/// Refuses a type or a tiling that the chip cannot run, with needed against available. A kernel
/// that lacks the parameters tile_m, tile_n, tile_k and l1_buffers gives its own `mend`.
void require_tiling(const Tik& tik, DType type, const Tiling& tiling, std::string_view mend = {});

/// The mend where no parameter changes the tiles.
inline constexpr std::string_view kFixedTiles =
    "This kernel's tiles are fixed, so it needs a chip with more room";

/// Refuses an output type to which the chip cannot drain products of `type`.
void require_drain(const Tik& tik, DType type, DType out);

}  // namespace tiksim::tiles
