#include <fmt/format.h>

#include "batch/sweep/csv.hpp"
#include "tiksim/files.hpp"

namespace tiksim {

SweepTable merge_sweep(const std::vector<std::filesystem::path>& files) {
  SweepTable merged;
  std::map<Index, SweepRow> rows;
  for (const std::filesystem::path& file : files) {
    const SweepTable shard = parse_sweep_csv(read_text(file, kMaxSweepFileBytes), file.string());
    if (shard.rows.empty()) continue;  // There were more shards than points.
    if (rows.empty()) merged = {shard.id, shard.kernel, shard.points, shard.axes, {}};
    if (shard.id != merged.id || shard.axes != merged.axes || shard.points != merged.points) {
      throw RequestError(fmt::format(
          "'{}' is of another sweep than the files before it: the options, the kernel or the chip "
          "model differ",
          file.string()));
    }
    for (const SweepRow& row : shard.rows) rows[row.point] = row;
  }

  if (rows.empty()) throw RequestError("the files hold no rows");
  if (std::ssize(rows) < merged.points) {
    Index missing = 0;
    while (rows.contains(missing)) ++missing;
    throw RequestError(
        fmt::format("the files hold {} of {}, and lack point {} for one; give every shard's file",
                    with_commas(std::ssize(rows)), counted(merged.points, "point"), missing));
  }
  for (auto& entry : rows) merged.rows.push_back(std::move(entry.second));
  merged.sort();
  return merged;
}

}  // namespace tiksim
