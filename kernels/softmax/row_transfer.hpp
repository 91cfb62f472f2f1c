#pragma once

#include "tiksim/tiles/matrix.hpp"

namespace tiksim::softmax {

/// Moves row-major rows of any length between GM and UB, where each starts on a block.
///
/// Without `data_move_pad` a copy is always whole blocks. A row's last block then runs on into the
/// next row, which is stored later and mends it. Only where that would leave the tensor, or the
/// core's own rows, do the last elements go through the scalar unit.
class RowTransfer {
 public:
  /// This core stores `own` rows of `y`, in order. They cover at least a block, or start on one.
  RowTransfer(Core& core, const tiles::Matrix& y, tiles::Extent own);

  void load(const tiles::Matrix& ub, const tiles::Matrix& gm, Source at = Source::current()) const;
  void store(const tiles::Matrix& gm, const tiles::Matrix& ub, Source at = Source::current()) const;

 private:
  bool is_exact(const tiles::Matrix& gm) const;

  Core& core_;
  Index own_end_;  ///< Bytes into y.
};

}  // namespace tiksim::softmax
