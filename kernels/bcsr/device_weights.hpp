// The weights as the cube takes them: block-CSR again, in blocks of whole fractals.
#pragma once

#include "bcsr/block_csr.hpp"
#include "tiksim/tik.hpp"

namespace tiksim::bcsr {

/// The largest block. A tile of y is as wide as it is tall, and so spans whole block rows.
inline constexpr BlockShape kLargestBlock{64, 128};

struct DeviceWeights {
  BlockShape block;
  Index blocks = 0;
  /// The share of the blocks' entries that the user's blocks cover; 1 if there is none.
  double fill = 1;
  /// Every zero point is 128, so the sums of x that they would multiply are not needed.
  bool symmetric = false;
  Gm<> row_values;
  Gm<> col_indices;
  Gm<std::int8_t> fractals;      ///< Each block's signed view, in nZ.
  Gm<std::int32_t> zero_points;  ///< Signed views.
  Gm<std::int32_t> row_sums;     ///< Of each row's weights less its zero point.
};

/// A host step. Blocks that are not whole fractals are gathered into fractals, and those above
/// `kLargestBlock` are cut. `packed` is `weight` in the user's blocks.
DeviceWeights regroup(Tik& tik, const Gm<>& weight, const Gm<>& zero_points,
                      const BlockCsr& packed);

}  // namespace tiksim::bcsr
