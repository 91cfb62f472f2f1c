// The way of A and B from GM through L1 into L0. The two differ only in their names for the side
// that is not K, which is called the outer side here.
#pragma once

#include "ascendc/core.hpp"

namespace tiksim::ascendc::matmul {

/// A or B as it lies in memory.
struct Stored {
  Operand start;
  bool k_is_rows = false;
  bool is_nz = true;
  Index pitch = 0;  ///< The elements of a row; for NZ, the rows of a group of columns.

  Stored from(Index outer, Index k) const;
};

/// What the size of each side must be a multiple of in L1 and L0. A transposing load of narrow
/// elements takes whole squares.
Index outer_unit(DType dtype, bool k_is_rows);
Index k_unit(DType dtype, bool k_is_rows);

void copy_to_l1(Core& core, const Stored& dst, const Stored& src, Index outers, Index ks,
                const Call& at);
/// A bias or quantisation words. The last block is filled with zeros, and no byte past them is
/// read.
void copy_row_to_l1(Core& core, Operand dst, Operand src, Index count, const Call& at);
void load_l0(Core& core, const Operand& dst, const Stored& src, Index outers, Index ks,
             const Call& at);

}  // namespace tiksim::ascendc::matmul
