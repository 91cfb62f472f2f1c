// Reads files of measurements.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "support/csv.hpp"
#include "tiksim/accuracy.hpp"
#include "tiksim/files.hpp"

namespace tiksim {
namespace {

namespace fs = std::filesystem;

using Warn = std::function<void(const std::string&)>;

constexpr Index kMaxMeasurementsBytes = 4 << 20;

std::string busy_column(Pipe pipe) { return fmt::format("{}_us", key_of(pipe)); }

/// A row's cells by their columns' names. Accessors throw RequestError.
class Cells {
 public:
  Cells(const std::vector<std::string>& columns, const CsvRow& row) {
    if (row.cells.size() > columns.size()) {
      throw RequestError(
          fmt::format("{} cells, but only {} columns. Quote a cell that holds the separator",
                      row.cells.size(), columns.size()));
    }
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      if (!row.cells[i].empty()) cells_[columns[i]] = row.cells[i];
    }
  }

  std::string text(const std::string& column, const std::string& fallback = "") const {
    const auto found = cells_.find(column);
    return found == cells_.end() ? fallback : found->second;
  }

  /// Whether the cell says `second` rather than `first`, which an empty one stands for.
  bool is(const std::string& column, const std::string& first, const std::string& second) const {
    const std::string word = lower_case(text(column, first));
    if (word != first && word != second)
      throw RequestError(unknown_name_message(column, word, {first, second}));
    return word == second;
  }

  std::optional<double> microseconds(const std::string& column) const {
    const std::string digits = text(column);
    if (digits.empty()) return std::nullopt;
    const std::optional<double> value = parse_number<double>(digits);
    if (value == 0 || (value > 1e-6 && value < 1e12)) return value;
    throw RequestError(
        fmt::format("{} is '{}', but must be microseconds, with a decimal point and no unit: 12.5",
                    column, digits));
  }

  /// "m=64 n=128"
  std::map<std::string, std::string> assignments(const std::string& column) const {
    std::map<std::string, std::string> pairs;
    std::istringstream words(text(column));
    for (std::string word; words >> word;) {
      const std::size_t equals = word.find('=');
      if (equals == 0 || equals == std::string::npos) {
        throw RequestError(fmt::format(
            "{} holds '{}', but takes NAME=VALUE, with spaces between pairs", column, word));
      }
      pairs[word.substr(0, equals)] = word.substr(equals + 1);
    }
    return pairs;
  }

 private:
  std::map<std::string, std::string> cells_;
};

Scenario read_scenario(const Cells& cells, const fs::path& folder) {
  const std::string kernel = cells.text("kernel");
  if (kernel.empty()) throw RequestError("kernel is empty");
  const bool is_file = kernel.find('.') != std::string::npos;
  Scenario scenario = scenario_for(is_file ? (folder / kernel).string() : kernel);
  if (const std::string chip = cells.text("chip"); !chip.empty()) {
    scenario.chip = is_chip_file(chip) ? (folder / chip).string() : chip;
  }
  scenario.l2 = parse_l2_start(lower_case(cells.text("l2", std::string(name_of(scenario.l2)))));
  for (const auto& [name, value] : cells.assignments("params")) scenario.params[name] = value;
  for (const auto& [key, value] : cells.assignments("set")) scenario.overrides[key] = value;
  scenario.timing_only = true;
  scenario.expect.clear();
  return scenario;
}

Measurement read_measurement(const Cells& cells, Index line, const fs::path& folder) {
  if (const std::string version = cells.text("format_version", "1"); version != "1")
    throw RequestError(fmt::format("format_version is '{}', and this tiksim reads 1", version));
  Measurement row{.id = cells.text("id", fmt::format("line {}", line)),
                  .group = lower_case(cells.text("group")),
                  .exact = !cells.is("known", "exact", "approximate"),
                  .fitted = cells.is("fitted", "no", "yes"),
                  .scenario = read_scenario(cells, folder),
                  .time_us = cells.microseconds("measured_us").value_or(0),
                  .busy_us = {},
                  .source = cells.text("source"),
                  .family = lower_case(cells.text("family")),
                  .kind = cells.text("class")};
  if (row.time_us == 0) throw RequestError("measured_us must be given, and above 0");
  for (const Pipe pipe : kPipes) row.busy_us[pipe] = cells.microseconds(busy_column(pipe));
  return row;
}

std::vector<std::string> known_columns() {
  std::vector<std::string> names{
      "kernel", "measured_us", "params", "chip",           "l2",     "id",    "group",
      "known",  "fitted",      "source", "format_version", "family", "class", "set"};
  for (const Pipe pipe : kPipes) names.push_back(busy_column(pipe));
  return names;
}

/// Users keep columns of their own, so an unknown one earns only a warning.
std::vector<std::string> read_columns(const CsvRow& header, const std::string& file,
                                      const Warn& warn) {
  std::vector<std::string> columns;
  for (const std::string& name : header.cells) {
    columns.push_back(lower_case(name));
    std::ranges::replace(columns.back(), ' ', '_');
  }
  const auto has = [&](const char* column) { return std::ranges::count(columns, column) > 0; };
  if (!has("kernel") && (has("task_duration(us)") || has("duration(us)"))) {
    throw RequestError(fmt::format(
        "{} is a profile. Name the kernel or scenario that it is of, with --program FILE", file));
  }
  for (const char* needed : {"kernel", "measured_us"}) {
    if (has(needed)) continue;
    throw RequestError(
        fmt::format("{}:{}: the first line must name the columns, {} among them; it has {}", file,
                    header.line, needed, fmt::join(columns, ", ")));
  }
  const std::vector<std::string> known = known_columns();
  for (const std::string& name : columns) {
    if (std::ranges::count(known, name) == 0) {
      if (!name.empty() && warn)
        warn(fmt::format("{}: ignoring the {}", file, unknown_name_message("column", name, known)));
    } else if (std::ranges::count(columns, name) > 1) {
      throw RequestError(fmt::format("{}:{}: two columns are named {}", file, header.line, name));
    }
  }
  return columns;
}

std::vector<Measurement> parse_measurements(std::string_view text, const fs::path& file,
                                            const Warn& warn) {
  const std::vector<CsvRow> rows = parse_csv(text, file.string());
  if (rows.size() < 2) {
    throw RequestError(fmt::format(
        "{} needs a line of column names, then a line for each measurement", file.string()));
  }
  const std::vector<std::string> columns = read_columns(rows.front(), file.string(), warn);
  std::vector<Measurement> measurements;
  for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
    try {
      measurements.push_back(read_measurement({columns, *row}, row->line, file.parent_path()));
    } catch (const RequestError& error) {
      throw RequestError(fmt::format("{}:{}: {}", file.string(), row->line, error.what()));
    }
  }
  return measurements;
}

}  // namespace

std::vector<Measurement> builtin_measurements() {
  constexpr std::pair<std::string_view, std::string_view> kFiles[]{
#include "measured.inc"
  };
  return parse_measurements(kFiles[0].second, kFiles[0].first, {});
}

std::vector<Measurement> load_measurements(const fs::path& file, const Warn& warn) {
  return parse_measurements(read_text(file, kMaxMeasurementsBytes), file, warn);
}

}  // namespace tiksim
