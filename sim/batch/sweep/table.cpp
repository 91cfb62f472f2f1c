#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "batch/sweep/csv.hpp"
#include "report/json.hpp"

namespace tiksim {
namespace {

using Status = SweepRow::Status;

Json row_json(const SweepTable& table, const SweepRow& row) {
  const auto if_timed = [&](const Json& figure) { return row.cycles > 0 ? figure : Json(); };
  std::vector<std::string> names;
  std::vector<std::string> figures;
  for (const auto& [name, value] : row.figures) {
    names.push_back(name);
    figures.push_back(value);
  }
  return {{"point", row.point},
          {"values", json_of(table.axes, row.values)},
          {"status", name_of(row.status)},
          {"verified", row.verified ? Json(*row.verified) : Json()},
          {"cycles", if_timed(row.cycles)},
          {"time_us", if_timed(row.time_us)},
          {"limiting_pipe", if_timed(row.limiting_pipe)},
          {"gm_bytes", if_timed(row.gm_bytes)},
          {"figures", json_of(names, figures)},
          {"elements", row.elements},
          {"reason", row.reason},
          {"command", row.command}};
}

/// A header, and up to `max_rows` of `rows`: their varied values, then the cells of `figures`.
std::string section(const SweepTable& sweep, const std::vector<const SweepRow*>& rows,
                    std::size_t max_rows, const std::vector<std::string>& titles,
                    std::string_view alignment,
                    const std::function<std::vector<std::string>(const SweepRow&)>& figures) {
  if (rows.empty()) return {};
  const std::vector<std::size_t> axes = sweep.varied_axes();
  TableRows cells;
  const auto add = [&](const std::vector<std::string>& values,
                       const std::vector<std::string>& rest) {
    auto& line = cells.emplace_back();
    for (const std::size_t axis : axes) line.push_back(values[axis]);
    line.insert(line.end(), rest.begin(), rest.end());
  };
  add(sweep.axes, titles);
  for (std::size_t i = 0; i < std::min(rows.size(), max_rows); ++i)
    add(rows[i]->values, figures(*rows[i]));
  std::string text = '\n' + table(cells, std::string(axes.size(), 'r').append(alignment));
  if (rows.size() > max_rows)
    text += fmt::format("  and {} more\n",
                        with_commas(std::ssize(rows) - static_cast<Index>(max_rows)));
  return text;
}

}  // namespace

std::string_view name_of(Status status) {
  constexpr std::array<std::string_view, 8> kNames{"ok",    "unverified", "refused", "no_fit",
                                                   "wrong", "crash",      "timeout", "fault"};
  return kNames[static_cast<std::size_t>(status)];
}

std::string SweepRow::figure(std::string_view name) const {
  const auto found = std::ranges::find(figures, name, &std::pair<std::string, std::string>::first);
  return found == figures.end() ? "" : found->second;
}

void SweepTable::sort() {
  std::ranges::sort(rows, {}, [](const SweepRow& row) {
    return std::tuple(!row.ran_well(), !row.failed(), row.time_us, row.point);
  });
}

std::vector<std::size_t> SweepTable::varied_axes() const {
  std::vector<std::size_t> varied;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const auto differs = [&](const SweepRow& row) {
      return row.values[axis] != rows[0].values[axis];
    };
    if (std::ranges::any_of(rows, differs)) varied.push_back(axis);
  }
  return varied;
}

std::vector<std::string> SweepTable::figure_names() const {
  std::vector<std::string> names;
  for (const SweepRow& row : rows) {
    for (const auto& [name, value] : row.figures) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

const SweepRow* SweepTable::smallest_failure() const {
  // A kernel that died before it declared its tensors has no known size.
  const auto smallest = std::ranges::min_element(rows, {}, [](const SweepRow& row) {
    return std::tuple(!row.failed(), row.elements == 0, row.elements, row.point);
  });
  return smallest != rows.end() && smallest->failed() ? &*smallest : nullptr;
}

std::string summary_of(const SweepTable& table) {
  std::map<Status, Index> counts;
  for (const SweepRow& row : table.rows) ++counts[row.status];
  std::string text = counted(table.points, "point");
  if (std::ssize(table.rows) < table.points)
    text.insert(0, with_commas(std::ssize(table.rows)) + " of ");
  for (const auto& [status, count] : counts) {
    text += fmt::format("{} {} {}", status == counts.begin()->first ? ':' : ',', with_commas(count),
                        name_of(status));
  }
  const auto is_bare = [](const SweepRow& row) {
    return row.status == Status::ok && !row.verified;
  };
  if (counts.contains(Status::unverified)) {
    text += " (no host reference, and no --expect)";
  } else if (std::ranges::any_of(table.rows, is_bare)) {
    text += " (values not compared)";
  }
  return text;
}

std::string to_text(const SweepTable& table, std::size_t max_rows, Palette palette) {
  std::vector<const SweepRow*> good;
  std::vector<const SweepRow*> others;
  for (const SweepRow& row : table.rows) (row.ran_well() ? good : others).push_back(&row);

  std::string text = fmt::format("{}, {}\n", palette.strong(table.kernel), summary_of(table));
  const std::vector<std::string> figures = table.figure_names();
  std::vector<std::string> titles{"time_us", "vs best", "cycles", "GM bytes", "limit"};
  titles.insert(titles.end(), figures.begin(), figures.end());
  text += section(table, good, max_rows, titles, "rrrrl" + std::string(figures.size(), 'r'),
                  [&](const SweepRow& row) {
                    std::vector cells{fmt::format("{:.2f}", row.time_us),
                                      percent_change(good[0]->time_us, row.time_us),
                                      with_commas(row.cycles), with_commas(row.gm_bytes),
                                      row.limiting_pipe};
                    for (const std::string& name : figures) cells.push_back(row.figure(name));
                    return cells;
                  });
  text += section(table, others, max_rows, {"status", "reason"}, "ll",
                  [&](const SweepRow& row) -> std::vector<std::string> {
                    const std::string_view status = name_of(row.status);
                    return {row.failed() ? palette.bad(status) : std::string(status), row.reason};
                  });
  if (const SweepRow* failure = table.smallest_failure()) {
    text += fmt::format("\n{} {}\n  {}\n", palette.bad("The smallest that fails:"), failure->reason,
                        failure->command);
  }
  return text;
}

std::string to_json(const SweepTable& table) {
  Json rows = Json::array();
  for (const SweepRow& row : table.rows) rows.push_back(row_json(table, row));
  const SweepRow* failure = table.smallest_failure();
  return json_text({{"format_version", kSweepVersion},
                    {"kernel", table.kernel},
                    {"points", table.points},
                    {"axes", table.axes},
                    {"smallest_failure", failure != nullptr ? row_json(table, *failure) : Json()},
                    {"rows", std::move(rows)}});
}

}  // namespace tiksim
