#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "views/views.hpp"

namespace tiksim::trace {
namespace {

/// How much of each equal part of a window a pipe was busy.
class Lane {
 public:
  Lane(Index begin, Index end, Index width)
      : begin_(begin), per_cycle_(fraction(width, end - begin)), parts_(width) {}

  void add(Index begin, Index end) {
    const auto width = static_cast<double>(parts_.size());
    const double from = std::max(0.0, static_cast<double>(begin - begin_) * per_cycle_);
    const double to = std::min(width, static_cast<double>(end - begin_) * per_cycle_);
    for (auto part = static_cast<Index>(from); static_cast<double>(part) < to && from < to;
         ++part) {
      parts_[part] += std::min<double>(to, part + 1) - std::max<double>(from, part);
    }
  }

  double busy() const { return std::reduce(parts_.begin(), parts_.end()) / parts_.size(); }
  RawJson json() const { return {fmt::format("[{:.4g}]", fmt::join(parts_, ", "))}; }

  std::string text() const {
    constexpr std::array kLevels{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    std::string text;
    for (const double part : parts_) {
      text += kLevels[part < 1e-9 ? 0 : std::clamp(std::lround(8 * part), 1L, 8L)];
    }
    return text;
  }

 private:
  Index begin_;
  double per_cycle_;
  std::vector<double> parts_;
};

}  // namespace

void show_timeline(const Trace& trace, const Filter& filter, Index width, Printer& printer) {
  const CycleRange asked = filter.window.cycles(trace.chip().clock_mhz);
  const Index begin = std::max(asked.first, trace.window().first);
  const Index end = std::max(begin + 1, std::min(asked.last, trace.window().last));
  width = std::clamp<Index>(width, 1, end - begin);

  Filter on_any_pipe = filter;  // The scalar unit issues for them all.
  on_any_pipe.pipes.clear();
  std::map<std::pair<CoreId, Pipe>, Lane> lanes;
  const auto add = [&](const Instruction& instruction) {
    for_each_busy_span(instruction, [&](Pipe pipe, Index from, Index to) {
      if (!filter.pipes.empty() && std::ranges::count(filter.pipes, pipe) == 0) return;
      lanes.try_emplace({instruction.block->core, pipe}, begin, end, width)
          .first->second.add(from, to);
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
    printer.row({to_string(core), std::exchange(above, core) == core ? "" : to_string(core),
                 cell(key_of(pipe)), cell(name_of(pipe)), lane.json(), lane.text(), lane.busy(),
                 fmt::format("{:.0f}%", 100 * lane.busy())});
  }
  printer.end_table();
}

}  // namespace tiksim::trace
