// The tiling and the order that matmul takes when the user gives no tile size.
#pragma once

#include "tiksim/tiles/tiling.hpp"

namespace tiksim::matmul {

/// How b lies in GM.
enum class BLayout : std::uint8_t { kn, nk, nz };

struct Defaults {
  tiles::Tiling tiling;
  bool along_m = true;  ///< Neighbouring cores take tiles of the same rows.
};

/// The candidate with the lowest estimated time, for cores that stagger their k loops. Empty if
/// none fits the chip.
std::optional<Defaults> choose_defaults(const Chip& chip, const tiles::GemmShape& shape,
                                        BLayout layout, Index cores);

}  // namespace tiksim::matmul
