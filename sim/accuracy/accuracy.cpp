#include "tiksim/accuracy.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "report/json.hpp"
#include "tiksim/report_format.hpp"

namespace tiksim {
namespace {

constexpr double kToldApart = 1.15;

void add_errors(Accuracy& accuracy, const std::vector<Prediction>& rows, const std::string& name,
                const std::function<bool(const Measurement&)>& counts) {
  Accuracy::Errors errors{name};
  for (const Prediction& row : rows) {
    if (!counts(row.measured)) continue;
    ++errors.rows;
    errors.mean += (std::abs(row.error()) - errors.mean) / static_cast<double>(errors.rows);
    errors.worst = std::max(errors.worst, std::abs(row.error()));
  }
  if (errors.rows > 0) accuracy.errors.push_back(errors);
}

/// One line for each value that the rows have in `column`.
void add_errors_by(Accuracy& accuracy, const std::vector<Prediction>& rows,
                   std::string Measurement::* column, const std::string& suffix) {
  std::set<std::string> seen{""};
  for (const Prediction& row : rows) {
    const std::string& value = row.measured.*column;
    if (seen.insert(value).second)
      add_errors(accuracy, rows, value + suffix,
                 [&](const Measurement& other) { return other.*column == value; });
  }
}

std::string_view known(const Measurement& row) { return row.exact ? "exact" : "approximate"; }

std::vector<std::string> compared(std::vector<std::string> cells, double measured,
                                  double predicted) {
  cells.insert(cells.end(), {fmt::format("{:.2f}", measured), fmt::format("{:.2f}", predicted),
                             measured > 0 ? percent_change(measured, predicted) : ""});
  return cells;
}

std::string pipes_text(const Accuracy& accuracy) {
  TableRows rows{{"case", "pipe", "busy us", "predicted", "error"}};
  for (const auto& [measured, predicted] : accuracy.rows) {
    for (const Pipe pipe : kPipes) {
      if (!measured.busy_us[pipe]) continue;
      rows.push_back(compared({measured.id, std::string(name_of(pipe))}, *measured.busy_us[pipe],
                              predicted.pipes[pipe].busy_us));
    }
  }
  return rows.size() > 1 ? table(rows, "llrrr", "") : "No case gives a pipe's busy time.\n";
}

}  // namespace

Accuracy assess(std::vector<Prediction> rows) {
  Accuracy accuracy;
  accuracy.rows = std::move(rows);
  add_errors(accuracy, accuracy.rows, "exact", [](const Measurement& row) { return row.exact; });
  if (std::ranges::any_of(accuracy.rows,
                          [](const Prediction& row) { return row.measured.fitted; })) {
    add_errors(accuracy, accuracy.rows, "exact, not fitted",
               [](const Measurement& row) { return row.exact && !row.fitted; });
  }
  add_errors(accuracy, accuracy.rows, "approximate",
             [](const Measurement& row) { return !row.exact; });
  add_errors_by(accuracy, accuracy.rows, &Measurement::kind, "");
  for (const Prediction& fast : accuracy.rows) {
    for (const Prediction& slow : accuracy.rows) {
      if (fast.measured.time_us * kToldApart >= slow.measured.time_us ||
          fast.measured.group.empty() || fast.measured.group != slow.measured.group) {
        continue;
      }
      ++accuracy.pairs;
      if (fast.predicted.time_us >= slow.predicted.time_us)
        accuracy.misordered.emplace_back(fast.measured.id, slow.measured.id);
    }
  }
  return accuracy;
}

void add_unseen(Accuracy& accuracy, const std::vector<Prediction>& rows) {
  add_errors_by(accuracy, rows, &Measurement::family, ", left out of the fit");
  add_errors(accuracy, rows, "each family left out in turn",
             [](const Measurement&) { return true; });
}

std::string to_text(const Accuracy& accuracy, bool pipes, Palette palette) {
  TableRows rows{{"case", "chip", "known", "fitted", "measured us", "predicted", "error"}};
  for (const auto& [measured, predicted] : accuracy.rows) {
    rows.push_back(compared({measured.id, measured.scenario.chip, std::string(known(measured)),
                             measured.fitted ? "yes" : ""},
                            measured.time_us, predicted.time_us));
  }
  std::string text = table(rows, "llllrrr", "") + '\n';
  if (pipes) text += pipes_text(accuracy) + '\n';
  TableRows figures{{"chip", "figure", "before", "fitted"}};
  for (const auto& [chip, key, before, after] : accuracy.figures)
    figures.push_back({chip, key, fmt::to_string(before), fmt::to_string(after)});
  if (figures.size() > 1) text += table(figures, "llrr", "") + '\n';
  for (const auto& [name, count, mean, worst] : accuracy.errors) {
    text += fmt::format("{}: mean error {:.1f}%, worst {:.1f}%, over {}\n", palette.strong(name),
                        100 * mean, 100 * worst, counted(count, "case"));
  }
  if (accuracy.pairs > 0) {
    text += fmt::format("{}: right for {} of the {} that the measurements tell apart by 15%\n",
                        palette.strong("order"), accuracy.pairs - std::ssize(accuracy.misordered),
                        counted(accuracy.pairs, "pair"));
  }
  for (const auto& [fast, slow] : accuracy.misordered) {
    text += fmt::format("  {} {} should beat {}\n", palette.bad("wrong:"), fast, slow);
  }
  return text;
}

std::string to_json(const Accuracy& accuracy) {
  Json json{{"format_version", kReportVersion},
            {"cases", Json::array()},
            {"errors", Json::array()},
            {"pairs", accuracy.pairs},
            {"misordered", Json::array()}};
  for (const Prediction& row : accuracy.rows) {
    const Measurement& measured = row.measured;
    Json pipes = Json::object();
    for (const Pipe pipe : kPipes) {
      if (!measured.busy_us[pipe]) continue;
      pipes[std::string(key_of(pipe))] = {{"measured_us", *measured.busy_us[pipe]},
                                          {"predicted_us", row.predicted.pipes[pipe].busy_us}};
    }
    json["cases"].push_back({{"id", measured.id},
                             {"known", known(measured)},
                             {"fitted", measured.fitted},
                             {"measured_us", measured.time_us},
                             {"predicted_us", row.predicted.time_us},
                             {"error", row.error()},
                             {"pipes", pipes},
                             {"command", to_command(measured.scenario)},
                             {"source", measured.source}});
  }
  for (const auto& [name, count, mean, worst] : accuracy.errors) {
    json["errors"].push_back({{"of", name}, {"cases", count}, {"mean", mean}, {"worst", worst}});
  }
  for (const auto& [chip, key, before, after] : accuracy.figures)
    json["figures"].push_back(
        {{"chip", chip}, {"key", key}, {"before", before}, {"fitted", after}});
  for (const auto& [fast, slow] : accuracy.misordered)
    json["misordered"].push_back(Json::array({fast, slow}));
  return json_text(json);
}

}  // namespace tiksim
