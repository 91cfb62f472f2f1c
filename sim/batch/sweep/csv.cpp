#include "batch/sweep/csv.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "support/csv.hpp"

namespace tiksim {
namespace {

using Cells = std::vector<std::string>;

/// These follow the axes.
constexpr std::array<std::string_view, 15> kColumns{
    "status",   "verified", "cycles",   "time_us", "limiting_pipe",
    "gm_bytes", "figures",  "elements", "reason",  "command",
    "kernel",   "point",    "points",   "sweep",   "format_version"};

/// Marks an axis that has the name of one of kColumns.
constexpr std::string_view kAxisMark = "p:";

Cells unguarded(Cells cells) {
  for (std::string& cell : cells) {
    if (cell.starts_with('\'')) cell.erase(0, 1);
  }
  return cells;
}

/// "name=value;name=value". One cell, since the header is written before any point has run.
std::string figures_cell(const SweepRow& row) {
  Cells items;
  for (auto [name, value] : row.figures) {
    std::ranges::replace(name, '=', ' ');
    std::ranges::replace(items.emplace_back(fmt::format("{}={}", name, value)), ';', ',');
  }
  return fmt::to_string(fmt::join(items, ";"));
}

decltype(SweepRow::figures) figures_in(const std::string& cell) {
  decltype(SweepRow::figures) figures;
  for (const std::string& item : cell.empty() ? Cells{} : split(cell, ';')) {
    const std::size_t equals = item.find('=');
    if (equals == std::string::npos)
      throw RequestError(fmt::format("figures has '{}', which is not NAME=VALUE", item));
    figures.emplace_back(item.substr(0, equals), item.substr(equals + 1));
  }
  return figures;
}

Cells axes_in(Cells header) {
  const auto axes = std::ssize(header) - std::ssize(kColumns);
  if (axes < 0 ||
      !std::ranges::equal(kColumns, std::span(header).subspan(axes), {}, {}, lower_case)) {
    throw RequestError(fmt::format("this is not the header of a sweep, which ends with {}",
                                   fmt::join(kColumns, ",")));
  }
  header.resize(axes);
  for (std::string& name : header) {
    if (name.starts_with(kAxisMark)) name.erase(0, kAxisMark.size());
  }
  return header;
}

SweepRow::Status parse_status(const std::string& name) {
  Cells names;
  for (int i = 0; i <= static_cast<int>(SweepRow::Status::fault); ++i) {
    names.emplace_back(name_of(static_cast<SweepRow::Status>(i)));
    if (names.back() == name) return static_cast<SweepRow::Status>(i);
  }
  throw RequestError(unknown_name_message("status", name, names));
}

void read_row(const Cells& cells, SweepTable& table) {
  const std::size_t axes = table.axes.size();
  if (cells.size() != axes + kColumns.size()) {
    throw RequestError(fmt::format("this line has {} cells, and the header {}", cells.size(),
                                   axes + kColumns.size()));
  }
  const auto text = [&](std::string_view column) -> const std::string& {
    return cells[axes + (std::ranges::find(kColumns, column) - kColumns.begin())];
  };
  const auto number = [&]<class T>(std::string_view column, T) {
    const auto value = text(column).empty() ? T{} : parse_number<T>(text(column));
    if (value >= 0 && *value < 0x1p63) return *value;
    throw RequestError(
        fmt::format("{} is '{}', which is not a plain number", column, text(column)));
  };
  if (number("format_version", Index{}) != kSweepVersion) {
    throw RequestError(fmt::format("format_version is '{}', and this tiksim reads {}",
                                   text("format_version"), kSweepVersion));
  }
  if (table.rows.empty()) {
    table.id = text("sweep");
    table.kernel = text("kernel");
    table.points = number("points", Index{});
  }
  const std::string verified = lower_case(text("verified"));
  const SweepRow& row = table.rows.emplace_back(
      SweepRow{.point = number("point", Index{}),
               .values = {cells.begin(), cells.begin() + std::ssize(table.axes)},
               .status = parse_status(text("status")),
               .verified = verified.empty() ? std::nullopt : std::optional(verified == "true"),
               .cycles = number("cycles", Index{}),
               .time_us = number("time_us", 0.0),
               .limiting_pipe = text("limiting_pipe"),
               .gm_bytes = number("gm_bytes", Index{}),
               .elements = number("elements", Index{}),
               .reason = text("reason"),
               .command = text("command"),
               .figures = figures_in(text("figures"))});
  if ((row.cycles > 0) != (row.time_us > 0)) {
    throw RequestError("this line has only one of cycles and time_us");
  }
  if (text("sweep") != table.id || row.point >= table.points || table.points > kMaxSweepPoints) {
    throw RequestError("this line is not of the same sweep as the first");
  }
}

}  // namespace

std::string csv_header(const SweepTable& table) {
  Cells cells = table.axes;
  for (std::string& name : cells) {
    if (std::ranges::find(kColumns, name) != kColumns.end()) name.insert(0, kAxisMark);
  }
  cells.insert(cells.end(), kColumns.begin(), kColumns.end());
  return csv_line(cells);
}

std::string csv_line(const SweepTable& table, const SweepRow& row) {
  const auto if_timed = [&](auto figure) { return row.cycles > 0 ? fmt::to_string(figure) : ""; };
  Cells cells = row.values;
  cells.insert(cells.end(),
               {std::string(name_of(row.status)), row.verified ? fmt::to_string(*row.verified) : "",
                if_timed(row.cycles), if_timed(row.time_us), row.limiting_pipe,
                if_timed(row.gm_bytes), figures_cell(row), fmt::to_string(row.elements), row.reason,
                row.command, table.kernel, fmt::to_string(row.point), fmt::to_string(table.points),
                table.id, fmt::to_string(kSweepVersion)});
  return csv_line(cells);
}

std::string to_csv(const SweepTable& table) {
  std::string text = csv_header(table);
  for (const SweepRow& row : table.rows) text += csv_line(table, row);
  return text;
}

SweepTable parse_sweep_csv(std::string_view text, const std::string& file) {
  std::vector<CsvRow> rows = parse_csv(text, file);
  if (rows.empty()) rows.push_back({1, {}});
  SweepTable table;
  for (CsvRow& row : rows) {
    try {
      if (&row == &rows.front()) {
        table.axes = axes_in(unguarded(std::move(row.cells)));
      } else {
        read_row(unguarded(std::move(row.cells)), table);
      }
    } catch (const RequestError& error) {
      throw RequestError(fmt::format("{}:{}: {}", file, row.line, error.what()));
    }
  }
  return table;
}

}  // namespace tiksim
