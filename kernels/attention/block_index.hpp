// A mask of 64 x 64 blocks, and its index in compressed rows.
#pragma once

#include "attention/layouts.hpp"

namespace tiksim::attention {

/// Unless it is `wanted`, the view tests false, and a mask that the user gives is refused.
Gm<> declare_block_mask(Tik& tik, const FusedShape& shape, bool wanted);

/// It has a row for each head and block of queries.
class BlockIndex {
 public:
  /// A host step. `tokens` counts the keys, whose last block may be short.
  BlockIndex(Tik& tik, const Gm<>& block_mask, Index tokens);

  Index keys_in(Index row) const { return keys_[row]; }
  /// The tokens of some of a row's keys, which start at a whole block. The scalar unit reads them
  /// from GM.
  std::vector<Extent> find(Core& core, Index row, Extent keys) const;

 private:
  Index tokens_;
  std::vector<Index> keys_;
  Gm<std::int32_t> row_starts_;
  Gm<std::int32_t> columns_;
};

}  // namespace tiksim::attention
