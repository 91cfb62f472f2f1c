#include <fmt/format.h>

#include <cmath>

#include "tiksim/error.hpp"
#include "tiksim/metrics.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/saved_run.hpp"
#include "views/views.hpp"

namespace tiksim::trace {
namespace {

/// A saved run, with its trace if it has one.
struct Side {
  explicit Side(const std::filesystem::path& run) {
    if (std::filesystem::is_directory(run) && !std::filesystem::exists(Trace::file_of(run))) {
      report = load_report(run);
    } else {
      report = trace.emplace(run).report();
    }
    if (!report.timing) {
      throw RequestError(fmt::format("'{}' has no timing, since a finding stopped it: {}",
                                     run.string(), failure_of(report)));
    }
  }

  bool has_all_lines() const { return trace && trace->limits().empty(); }

  std::map<std::string, std::string> settings() const {
    std::map<std::string, std::string> all{{"kernel", report.kernel.name},
                                           {"chip", report.chip},
                                           {"l2", report.l2 == L2Start::warm ? "warm" : "cold"},
                                           {"verdict", report.passed() ? "passed" : "failed"}};
    for (const Parameter& each : report.kernel.params)
      all["-p " + each.name] = to_string(each.value);
    return all;
  }

  Metrics metrics() const {
    Metrics all = metrics_of(report);
    all["bytes.hbm_read"] = report.timing->memory.hbm_read_bytes;
    all["bytes.hbm_write"] = report.timing->memory.hbm_write_bytes;
    return all;
  }

  Report report;
  std::optional<Trace> trace;
};

template <class Key, class Value>
std::map<Key, std::array<Value, 2>> side_by_side(const std::map<Key, Value>& before,
                                                 const std::map<Key, Value>& after) {
  std::map<Key, std::array<Value, 2>> both;
  for (const auto& [key, value] : before) both[key][0] = value;
  for (const auto& [key, value] : after) both[key][1] = value;
  return both;
}

std::vector<Column> change_columns(std::string_view key) {
  return {
      {key, key, Column::Style::words}, {"before", "before"}, {"after", "after"}, {"", "change"}};
}

void diff_settings(const Side& before, const Side& after, Printer& printer) {
  using enum Column::Style;
  printer.begin_table(
      "settings", "What ran",
      {{"name", "name", words}, {"before", "before", words}, {"after", "after", words}});
  for (const auto& [name, values] : side_by_side(before.settings(), after.settings())) {
    if (values[0] != values[1]) printer.row({name, values[0], values[1]});
  }
  printer.end_table();
}

void diff_pipes(const TimingReport& before, const TimingReport& after, Printer& printer) {
  printer.begin_table("pipes", "Busy time of the mean core, in us", change_columns("pipe"));
  for (const Pipe pipe : kPipes) {
    const double from = before.pipes[pipe].busy_us;
    const double to = after.pipes[pipe].busy_us;
    if (from != to) printer.row({cell(key_of(pipe)), from, to, percent_change(from, to)});
  }
  printer.end_table();
}

void diff_metrics(const Side& before, const Side& after, Printer& printer) {
  constexpr std::array<std::array<std::string_view, 3>, 3> kGroups{
      {{"bytes", "Bytes moved", "path"},
       {"instructions", "Instructions", "op"},
       {"peak_bytes", "Peak use, in bytes", "buffer"}}};
  const auto metrics = side_by_side(before.metrics(), after.metrics());
  for (const auto& [group, title, key] : kGroups) {
    printer.begin_table(group, title, change_columns(key));
    for (const auto& [name, values] : metrics) {
      const auto [from, to] = values;
      if (group_of(name) != group || from == to) continue;
      printer.row({name.substr(group.size() + 1), from, to, percent_change(from, to)});
    }
    printer.end_table();
  }
}

struct LineCost {
  SourceLine line;
  std::string source;
  Index cycles = 0;
  Index critical = 0;
};

std::vector<LineCost> line_costs(const Trace& trace) {
  std::map<SourceLine, Index> critical;
  for (const PathStep& step : critical_path(trace)) {
    if (step.form != nullptr) critical[line_of(*step.form)] += step.cycles();
  }
  std::vector<LineCost> costs;
  for (const auto& [line, total] : totals_by_line(totals_by_form(trace))) {
    costs.push_back({line, trace.source(line), total.cycles(), critical[line]});
  }
  return costs;
}

/// An edit moves lines, so they pair up by their text first, and only then by their place.
std::vector<std::array<LineCost, 2>> paired(std::vector<LineCost> before,
                                            std::vector<LineCost> after) {
  std::vector<std::array<LineCost, 2>> pairs;
  const auto pair_by = [&](const std::function<std::string(const LineCost&)>& key) {
    std::erase_if(before, [&](const LineCost& old) {
      const auto match = std::ranges::find(after, key(old), key);
      if (key(old).empty() || match == after.end()) return false;
      pairs.push_back({old, *match});
      after.erase(match);
      return true;
    });
  };
  pair_by([](const LineCost& cost) { return cost.source; });
  pair_by([](const LineCost& cost) { return short_place(cost.line); });
  for (const LineCost& gone : before) pairs.push_back({gone, {}});
  for (const LineCost& added : after) pairs.push_back({LineCost{}, added});
  return pairs;
}

void diff_lines(const Trace& before, const Trace& after, Printer& printer) {
  auto pairs = paired(line_costs(before), line_costs(after));
  std::ranges::stable_sort(pairs, std::greater{}, [](const std::array<LineCost, 2>& pair) {
    return std::pair(std::abs(pair[1].critical - pair[0].critical),
                     std::abs(pair[1].cycles - pair[0].cycles));
  });
  using enum Column::Style;
  printer.begin_table("lines", "Lines: cycles on the critical path, and busy over all cores",
                      {{"file", ""},
                       {"line_before", ""},
                       {"line_after", ""},
                       {"", "line", words},
                       {"critical_before", "path before"},
                       {"critical_after", "after"},
                       {"cycles_before", "busy before"},
                       {"cycles_after", "after"},
                       {"", "change"},
                       {"source", ""},
                       {"", "source", words}});
  const auto line_number = [](const LineCost& cost) {
    return cost.line.line == 0 ? Cell() : Cell(Index{cost.line.line});
  };
  for (const auto& [old, now] : pairs) {
    if (old.cycles == now.cycles && old.critical == now.critical) continue;
    const bool gone = now.line.line == 0;
    const LineCost& shown = gone ? old : now;
    printer.row({shown.line.file, line_number(old), line_number(now), short_place(shown.line),
                 old.critical, now.critical, old.cycles, now.cycles,
                 gone ? "gone" : percent_change(old.cycles, now.cycles), shown.source,
                 excerpt(shown.source)});
  }
  printer.end_table();
}

}  // namespace

void diff(const std::filesystem::path& before_run, const std::filesystem::path& after_run,
          const Presentation& presentation, std::ostream& out) {
  const Side before(before_run);
  const Side after(after_run);
  const TimingReport& from = *before.report.timing;
  const TimingReport& to = *after.report.timing;

  Printer printer(presentation, out);
  const auto both = [](auto first, auto second) {
    return RawJson{fmt::format(R"({{"before": {}, "after": {}}})", first, second)};
  };
  printer.fact("cycles", both(from.cycles, to.cycles));
  printer.fact("time_us", both(from.time_us, to.time_us));
  const Palette& palette = printer.palette();
  const std::string change = percent_change(from.time_us, to.time_us);
  printer.say(fmt::format("{:.2f} us to {:.2f} us: {} ({} to {} cycles)\n", from.time_us,
                          to.time_us,
                          to.time_us == from.time_us  ? "no change"
                          : to.time_us < from.time_us ? palette.good(change)
                                                      : palette.bad(change),
                          with_commas(from.cycles), with_commas(to.cycles)));

  diff_settings(before, after, printer);
  diff_pipes(from, to, printer);
  diff_metrics(before, after, printer);
  if (before.has_all_lines() && after.has_all_lines()) {
    diff_lines(*before.trace, *after.trace, printer);
  } else {
    printer.fact("lines", {});
    printer.say("\nLines are compared where both runs have a whole trace, from --trace.\n");
  }
  printer.finish();
}

}  // namespace tiksim::trace
