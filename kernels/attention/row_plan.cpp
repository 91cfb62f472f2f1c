#include "attention/row_plan.hpp"

#include <algorithm>

namespace tiksim::attention {

RowPlan plan_rows(const Tik& tik, const Dims& dims, Index copies) {
  constexpr Index kStatisticsBytes = 320;  // For a row: constants, results, and their scratch.
  const auto with = [](Index rows, Index count) {
    return RowPlan{rows, count, std::min<Index>(256, 8192 / rows)};
  };
  const auto bytes = [&](const RowPlan& plan) {
    return plan.rows * (4 * plan.copies * dims.keys() + 12 * plan.chunk + kStatisticsBytes);
  };
  for (Index rows = kBlock / vectors_per_block(tik.chip()); rows >= 16; rows /= 2) {
    if (bytes(with(rows, copies)) <= tik.chip().usable(Buffer::UB)) return with(rows, copies);
  }
  require_room(tik, Buffer::UB, bytes(with(16, 1)), "16 rows of scores", "Lower seq");
  return with(16, 1);
}

}  // namespace tiksim::attention
