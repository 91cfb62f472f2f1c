#include "support/csv.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "tiksim/error.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace {

/// A spreadsheet would run it as a formula, or take its first character for the guard against that.
bool needs_guard(std::string_view cell) {
  return cell.find_first_of("=+-@\t'") == 0 && !parse_number<double>(cell);
}

}  // namespace

std::vector<CsvRow> parse_csv(std::string_view text, const std::string& file) {
  const std::size_t first_separator = text.find_first_of(",;\t");
  const char separator = first_separator == std::string_view::npos ? ',' : text[first_separator];
  std::vector<CsvRow> rows{{1, {""}}};
  Index line = 1;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    const bool ends_line = letter == '\n' || (letter == '\r' && next != '\n');
    std::string& cell = rows.back().cells.back();
    if (ends_line) ++line;
    if (quoted && letter == '"' && next == '"') {
      cell += text[++i];
    } else if (letter == '"' && (quoted || cell.find_first_not_of(' ') == std::string::npos)) {
      quoted = !quoted;
    } else if (!quoted && letter == separator) {
      rows.back().cells.emplace_back();
    } else if (!quoted && ends_line) {
      rows.push_back({line, {""}});
    } else {
      cell += letter;
    }
  }
  if (quoted)
    throw RequestError(fmt::format("{}:{}: a quote is never closed", file, rows.back().line));

  for (CsvRow& row : rows) {
    for (std::string& cell : row.cells) boost::trim(cell);
  }
  std::erase_if(
      rows, [](const CsvRow& row) { return std::ranges::all_of(row.cells, &std::string::empty); });
  return rows;
}

std::string csv_line(std::vector<std::string> cells) {
  for (std::string& cell : cells) {
    std::ranges::replace_if(
        cell, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    if (needs_guard(cell)) cell.insert(0, "'");
    if (cell.find_first_of(",\"") != std::string::npos) {
      cell = fmt::format("\"{}\"", fmt::join(split(cell, '"'), "\"\""));
    }
  }
  return fmt::format("{}\n", fmt::join(cells, ","));
}

}  // namespace tiksim
