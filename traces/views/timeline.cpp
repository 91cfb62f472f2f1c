#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "analysis/series.hpp"
#include "views/views.hpp"

namespace tiksim::trace {
namespace {

std::string levels_of(const std::vector<double>& parts) {
  constexpr std::array kLevels{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string text;
  for (const double part : parts) {
    text += kLevels[part < 1e-9 ? 0 : std::clamp(std::lround(8 * part), 1L, 8L)];
  }
  return text;
}

}  // namespace

void show_timeline(const Trace& trace, const Filter& filter, Index width, Printer& printer) {
  const Series idle(trace, filter.window, width);
  const Index begin = idle.begin();
  const Index end = idle.end();
  width = std::ssize(idle.means());

  Filter on_any_pipe = filter;  // The scalar unit issues for them all.
  on_any_pipe.pipes.clear();
  std::map<std::pair<CoreId, Pipe>, Series> lanes;
  const auto add = [&](const Instruction& instruction) {
    for_each_busy_span(instruction, [&](Pipe pipe, Index from, Index to) {
      if (!filter.pipes.empty() && std::ranges::count(filter.pipes, pipe) == 0) return;
      lanes.try_emplace({instruction.block->core, pipe}, idle).first->second.add(from, to, 1);
    });
  };
  trace.for_each(on_any_pipe, add, Trace::Span::from_issue);

  const std::string first = with_commas(begin);
  const std::string ruler = fmt::format("{}{:>{}}", first, ' ' + with_commas(end),
                                        std::max<Index>(0, width - first.size()));
  using enum Column::Style;
  printer.fact("first_cycle", begin);
  printer.fact("last_cycle", end);
  printer.begin_table(
      "lanes",
      fmt::format("Busy pipes from {:.2f} to {:.2f} us; a column is {:.1f} cycles",
                  trace.microseconds(begin), trace.microseconds(end), fraction(end - begin, width)),
      {{"core", ""},
       {"", "core", words},
       {"pipe", ""},
       {"", "pipe", words},
       {"columns", ""},
       {"", ruler, words},
       {"busy", ""},
       {"", "busy"}});
  std::optional<CoreId> above;
  for (const auto& [key, lane] : lanes) {
    const auto [core, pipe] = key;
    const std::vector<double>& parts = lane.means();
    const double busy = std::reduce(parts.begin(), parts.end()) / static_cast<double>(width);
    printer.row({to_string(core), std::exchange(above, core) == core ? "" : to_string(core),
                 cell(key_of(pipe)), cell(name_of(pipe)),
                 RawJson{fmt::format("[{:.4g}]", fmt::join(parts, ", "))}, levels_of(parts), busy,
                 fmt::format("{:.0f}%", 100 * busy)});
  }
  printer.end_table();
}

}  // namespace tiksim::trace
