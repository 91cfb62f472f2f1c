// A softmax and its gradient need whole rows, so a vector core takes few queries and all their
// keys.
#pragma once

#include "attention/layouts.hpp"

namespace tiksim::attention {

struct RowPlan {
  Index rows = 0;    ///< Queries in UB at a time, at 4 B for each of their keys.
  Index copies = 0;  ///< Of those.
  Index chunk = 0;   ///< Keys for which there are another 12 B of working space.
};

/// The most rows of which `copies` fit; failing that, a single copy of 16.
RowPlan plan_rows(const Tik& tik, const Dims& dims, Index copies);

}  // namespace tiksim::attention
