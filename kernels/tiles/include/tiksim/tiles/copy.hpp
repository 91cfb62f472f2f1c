#pragma once

#include "tiksim/tiles/matrix.hpp"

namespace tiksim::tiles {

/// Copies `src` to the top left of `dst`, in as few instructions as the layouts and the fields'
/// widths allow. Both are transposed, or neither.
///
///     fractals to fractals       any path of data_move
///     row-major to row-major     GM and UB; rows that are not whole blocks need data_move_pad
///     row-major to fractals      GM to L1, on chips with ND-to-NZ
///     out of L0C, converting     to `tiled` UB or GM; with FIX, also to row-major GM
///
/// A unified core drains L0C to GM through `kDrainBytes` of UB.
void copy(Core& core, const Matrix& dst, const Matrix& src, Source at = Source::current());

/// Whether rows that lie `pitch` elements apart in GM need a transfer each to become fractals.
bool loads_row_by_row(DType type, Index pitch);

inline constexpr Index kDrainBytes = 64 * 1024;

struct DrainOptions {
  bool relu = false;
  /// The last mmad passed `UnitFlag::release`.
  bool unit_flag = false;
  /// For FIX's conversions from i32 to f16, and to 8 bits.
  std::optional<std::uint64_t> quant = {};
};

/// `copy` out of L0C, with options.
void drain(Core& core, const Matrix& dst, const Matrix& sum, const DrainOptions& options,
           Source at = Source::current());

/// `count` elements, rounded up to whole 32 B blocks.
void copy_flat(Core& core, const Operand& dst, const Operand& src, Index count,
               Source at = Source::current());

}  // namespace tiksim::tiles
