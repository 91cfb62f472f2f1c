// A softmax and its gradient need whole rows, so a vector core takes few queries and all their
// keys.
#pragma once

#include "attention/layouts.hpp"

namespace tiksim::attention {

/// What a kernel wants of UB.
struct RowNeeds {
  Index copies = 0;       ///< Of its rows, at 4 B for each key.
  Index chunk_bytes = 0;  ///< Working space for each element of a chunk.
  Index other_bytes = 0;
};

struct RowPlan {
  Index rows = 0;  ///< Queries in UB at a time.
  Index copies = 0;
  Index chunk = 0;  ///< Keys that are worked on at a time.
};

/// The most rows of which all copies fit; failing that, a single copy of 16.
RowPlan plan_rows(const Tik& tik, const Dims& dims, const RowNeeds& needs);

}  // namespace tiksim::attention
