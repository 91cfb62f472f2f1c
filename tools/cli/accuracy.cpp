#include "tiksim/accuracy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "progress_line.hpp"
#include "scenario_options.hpp"
#include "tiksim/files.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/runner.hpp"

namespace tiksim::cli {
namespace {

void warn(const std::string& text) { fmt::print(stderr, "tiksim: {}\n", text); }

void choose_chip(Scenario& scenario, const Arguments& arguments) {
  scenario.chip = arguments.text("chip").value_or(scenario.chip);
  for (const auto& [key, value] : arguments.assignments("set")) scenario.overrides[key] = value;
  load_chip(scenario.chip, scenario.overrides);  // A mistake shows at once, and once.
}

std::vector<Measurement> chosen_cases(const Arguments& arguments) {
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
  for (Measurement& row : cases) choose_chip(row.scenario, arguments);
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

/// Cases that do not run are left out, with a message and a worse `status`.
std::vector<Prediction> predict(const std::vector<Measurement>& cases, int workers, Exit& status) {
  const std::vector<Outcome> outcomes = run_cases(cases, workers);
  std::vector<Prediction> predictions;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const auto& [report, refusal, own_fault] = outcomes[i];
    if (report && report->passed() && report->timing) {
      predictions.push_back({cases[i], *report->timing});
    } else {
      warn(fmt::format("{} is left out: {}", cases[i].id, report ? failure_of(*report) : refusal));
      status = std::max(status, own_fault ? Exit::own_fault
                                : report  ? Exit::kernel_wrong
                                          : Exit::request_wrong);
    }
  }
  return predictions;
}

std::vector<Prediction> predict_profile(const Arguments& arguments, const std::string& program) {
  if (arguments.operands.empty() || arguments.has("fit"))
    throw RequestError("--program needs the profiler's CSV file, and does not go with --fit");
  const Profile profile = load_profile(arguments.operands.front());
  Measurement whole;
  whole.scenario = scenario_for(program);
  whole.scenario.timing_only = true;
  whole.scenario.expect.clear();
  choose_chip(whole.scenario, arguments);
  const auto [report, refusal, own_fault] = run_cases({whole}, 1).front();
  if (!report || !report->timing)
    throw RequestError(fmt::format("{}: {}", program, report ? failure_of(*report) : refusal));
  std::vector<Prediction> rows = match_launches(profile, whole.scenario, *report, warn);
  if (rows.empty())
    throw RequestError("no launch has the same name in the profile and the program");
  return rows;
}

Accuracy fitted(const Arguments& arguments, const std::vector<Prediction>& predictions) {
  std::vector<std::string> keys = split(arguments.text("fit").value_or(""), ',');
  if (keys == std::vector<std::string>{"all"}) keys = fitted_keys(predictions);
  return fit(predictions, keys, [&](const std::vector<Measurement>& cases) {
    Exit status = Exit::ok;
    std::vector<Prediction> all = predict(cases, worker_count(arguments), status);
    if (status != Exit::ok)
      throw RequestError("--fit: a case does not run with the changed figures");
    return all;
  });
}

Exit accuracy(const Arguments& arguments) {
  require_own_file(arguments.text("svg").value_or(""), "--svg",
                   R"(viewBox="0 0 820 420" font-family="sans-serif")");
  const std::optional<double> limit = arguments.number("max-error");
  Exit status = Exit::ok;
  const std::optional<std::string> program = arguments.text("program");
  const std::vector<Prediction> predictions =
      program ? predict_profile(arguments, *program)
              : predict(chosen_cases(arguments), worker_count(arguments), status);
  if (predictions.empty() && status == Exit::request_wrong)
    throw RequestError("no case could be run");
  if (predictions.empty()) return status;

  const Accuracy result =
      arguments.has("fit") ? fitted(arguments, predictions) : assess(predictions);
  for (const Prediction& row : result.rows) {
    if (!limit || 100 * std::abs(row.error()) <= *limit) continue;
    warn(fmt::format("{} is off by more than {}%", row.measured.id, *limit));
    status = std::max(status, Exit::kernel_wrong);
  }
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
           {"fit", "KEYS", "fit these figures of the chip, with commas between them; or all"},
           {"program", "FILE", "the CSV is the profiler's own, of this kernel or scenario"},
           {"max-error", "PERCENT", "exit with 1 if a case is off by more"},
           {"chip", "C", "run every case on this chip"},
           {"set", "KEY=VALUE", "override a figure of the chip"},
           {"jobs,j", "N", "processes (default: one for each core)"}},
          accuracy};
}

}  // namespace tiksim::cli
