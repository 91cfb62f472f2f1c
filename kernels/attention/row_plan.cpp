#include "attention/row_plan.hpp"

#include <algorithm>

namespace tiksim::attention {

RowPlan plan_rows(const Tik& tik, const Dims& dims, const RowNeeds& needs) {
  constexpr Index kStatisticsBytes = 320;  // For a row: constants, results, and their scratch.
  const auto with = [](Index rows, Index count) {
    return RowPlan{rows, count, std::min<Index>(256, 8192 / rows)};
  };
  const auto bytes = [&](const RowPlan& plan) {
    return needs.other_bytes + plan.rows * (4 * plan.copies * dims.keys() +
                                            needs.chunk_bytes * plan.chunk + kStatisticsBytes);
  };
  for (Index rows = kBlock / vectors_per_block(tik.chip()); rows >= 16; rows /= 2) {
    const RowPlan plan = with(rows, needs.copies);
    if (bytes(plan) <= tik.chip().usable(Buffer::UB)) return plan;
  }
  RowPlan least = with(16, 1);
  if (bytes(least) > tik.chip().usable(Buffer::UB)) least.chunk /= 2;
  require_room(tik, Buffer::UB, bytes(least), "16 rows of scores", "Lower seq");
  return least;
}

}  // namespace tiksim::attention
