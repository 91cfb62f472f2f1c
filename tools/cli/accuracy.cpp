#include "tiksim/accuracy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "progress_line.hpp"
#include "scenario_options.hpp"
#include "tiksim/files.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/runner.hpp"

namespace tiksim::cli {
namespace {

std::vector<Measurement> chosen_cases(const Arguments& arguments) {
  const auto warn = [](const std::string& text) { fmt::print(stderr, "tiksim: {}\n", text); };
  std::vector<Measurement> cases = arguments.operands.empty()
                                       ? builtin_measurements()
                                       : load_measurements(arguments.operands.front(), warn);
  const std::vector<std::string> parts = arguments.all("only");
  std::erase_if(cases, [&](const Measurement& row) {
    return !parts.empty() && std::ranges::none_of(parts, [&](const std::string& part) {
      return row.id.find(part) != std::string::npos;
    });
  });
  if (cases.empty()) throw RequestError(fmt::format("no case has '{}' in its id", parts.front()));
  for (Measurement& row : cases) {
    row.scenario.chip = arguments.text("chip").value_or(row.scenario.chip);
    for (const auto& [key, value] : arguments.assignments("set"))
      row.scenario.overrides[key] = value;
    load_chip(row.scenario.chip, row.scenario.overrides);  // A mistake shows at once, and once.
  }
  return cases;
}

std::vector<Outcome> run_cases(const std::vector<Measurement>& cases, int workers) {
  std::vector<Outcome> outcomes(cases.size());
  ProgressLine progress;
  Index done = 0;
  Workers(workers).run(
      std::ssize(cases), [&](Index i) { return cases[i].scenario; },
      [&](Index i, Outcome outcome) {
        outcomes[i] = std::move(outcome);
        progress.show(++done, std::ssize(cases), "case");
      });
  return outcomes;
}

Exit accuracy(const Arguments& arguments) {
  require_own_file(arguments.text("svg").value_or(""), "--svg",
                   R"(viewBox="0 0 820 420" font-family="sans-serif")");
  const std::optional<double> limit = arguments.number("max-error");
  const std::vector<Measurement> cases = chosen_cases(arguments);
  const std::vector<Outcome> outcomes = run_cases(cases, worker_count(arguments));

  Exit status = Exit::ok;
  std::vector<Prediction> predictions;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const auto& [report, refusal, own_fault] = outcomes[i];
    if (report && report->passed() && report->timing) {
      predictions.push_back({cases[i], *report->timing});
      if (limit && 100 * std::abs(predictions.back().error()) > *limit) {
        fmt::print(stderr, "tiksim: {} is off by more than {}%\n", cases[i].id, *limit);
        status = std::max(status, Exit::kernel_wrong);
      }
    } else {
      fmt::print(stderr, "tiksim: {} is left out: {}\n", cases[i].id,
                 report ? failure_of(*report) : refusal);
      status = std::max(status, own_fault ? Exit::own_fault
                                : report  ? Exit::kernel_wrong
                                          : Exit::request_wrong);
    }
  }
  if (predictions.empty() && status == Exit::request_wrong)
    throw RequestError("no case could be run");
  if (predictions.empty()) return status;

  const Accuracy result = assess(std::move(predictions));
  print(arguments.has("json") ? to_json(result)
                              : to_text(result, arguments.has("pipes"), Palette::of(stdout)));
  if (const auto file = arguments.text("svg")) write_file(*file, {to_svg(result)});
  return status;
}

}  // namespace

Command accuracy_command() {
  return {"accuracy",
          "[CSV]",
          "Compare predicted times with published measurements, or your own",
          {{"only", "TEXT", "only the cases whose id contains this; may be repeated"},
           {"pipes", "", "also compare the pipes' busy times"},
           {"json", "", "print JSON, with each case's command and source"},
           {"svg", "FILE", "save a scatter plot"},
           {"max-error", "PERCENT", "exit with 1 if a case is off by more"},
           {"chip", "C", "run every case on this chip"},
           {"set", "KEY=VALUE", "override a figure of the chip"},
           {"jobs,j", "N", "processes (default: one for each core)"}},
          accuracy};
}

}  // namespace tiksim::cli
