// Questions to a saved run. `run` is its folder, or its trace.db. All throw RequestError.
#pragma once

#include <filesystem>
#include <iosfwd>

#include "tiksim/text.hpp"
#include "tiksim/trace/selection.hpp"

namespace tiksim::trace {

enum class View : std::uint8_t { summary, instructions, totals, buffers, timeline, critical_path };

enum class Grouping : std::uint8_t { line, call, instruction, tensor, path, pipe, core };

Grouping parse_grouping(std::string_view name);

struct Presentation {
  bool json = false;
  /// The most rows in a table; 0 for all. By default text has a screenful, and JSON all.
  std::optional<Index> limit = {};
  Palette palette = {};
};

struct Question {
  View view = View::summary;
  Filter filter = {};
  Grouping by = Grouping::line;  ///< For `totals`.
  Time at = {};                  ///< For `buffers`.
  Index width = 80;              ///< The columns of `timeline`.
};

void inspect(const std::filesystem::path& run, const Question& question,
             const Presentation& presentation, std::ostream& out);

/// What changed from one run to another. Lines are compared where both have a trace.
void diff(const std::filesystem::path& before_run, const std::filesystem::path& after_run,
          const Presentation& presentation, std::ostream& out);

}  // namespace tiksim::trace
