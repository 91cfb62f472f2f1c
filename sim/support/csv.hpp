#pragma once

#include <string>
#include <vector>

#include "tiksim/memory/index.hpp"

namespace tiksim {

struct CsvRow {
  Index line = 0;
  std::vector<std::string> cells;  ///< Without quotes, and without the blanks around them.
};

/// The rows that hold something. The first line decides between commas, semicolons and tabs.
/// Throws RequestError, which names `file`.
std::vector<CsvRow> parse_csv(std::string_view text, const std::string& file);

/// One line, in which no cell can turn into a formula.
std::string csv_line(std::vector<std::string> cells);

}  // namespace tiksim
