#include "tiksim/regression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "batch/model_fingerprint.hpp"
#include "batch/regression/baseline.hpp"
#include "tiksim/files.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/runner.hpp"
#include "tiksim/saved_run.hpp"

namespace tiksim {
namespace fs = std::filesystem;
namespace {

using Clock = std::chrono::steady_clock;
using Status = TestResult::Status;

bool is_chip(const fs::path& file) {
  try {
    if (!names_chip(file)) return false;
    load_chip(file.string());
    return true;
  } catch (const RequestError&) {
    return false;  // It may be a scenario that misspells `kernel`, which must not pass unseen.
  }
}

/// Leaves out hidden files and folders, saved runs and chip files.
std::vector<fs::path> scenarios_under(const fs::path& folder) {
  std::vector<fs::path> files;
  for (auto at = fs::recursive_directory_iterator(folder); at != end(at); ++at) {
    const fs::path& file = at->path();
    const bool saved =
        file.filename() == kScenarioFile && fs::exists(file.parent_path() / kReportFile);
    if (file.filename().string().starts_with('.') || saved) {
      at.disable_recursion_pending();
    } else if (extension_of(file) == ".toml" && !at->is_directory() && !is_chip(file)) {
      files.push_back(file);
    }
  }
  if (files.empty()) {
    throw RequestError(
        fmt::format("there is no scenario (a .toml file) under '{}'", folder.string()));
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> scenario_files(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  std::set<fs::path> seen;
  for (const fs::path& path : paths) {
    if (!fs::is_directory(path)) open_file(path);
    for (const fs::path& file :
         fs::is_directory(path) ? scenarios_under(path) : std::vector{path}) {
      if (seen.insert(fs::weakly_canonical(file)).second) files.push_back(file.lexically_normal());
    }
  }
  return files;
}

/// A scenario on one of its chips.
struct TestRun {
  Scenario scenario;
  std::string model;
  TestResult result;
  Clock::time_point start = {};
  std::optional<Outcome> outcome = {};
};

std::vector<TestRun> runs_of(const fs::path& file) {
  try {
    Scenario scenario = load_scenario(file);
    std::vector<std::string> chips = scenario.expectations.chips;
    if (chips.empty()) chips = {scenario.chip};
    std::vector<TestRun> runs;
    std::set<std::string> names;
    for (const std::string& name : chips) {
      scenario.chip = name;
      const Chip chip = load_chip(name, scenario.overrides);
      if (!names.insert(chip.name).second) {
        throw RequestError(fmt::format("two of its chips are named '{}'", chip.name));
      }
      runs.push_back({scenario, model_fingerprint(chip), {file, chip.name}});
    }
    return runs;
  } catch (const RequestError& error) {
    return {{{}, "", {file, ""}, {}, Outcome{std::nullopt, error.what()}}};
  }
}

void add_failure(TestResult& result, const std::string& headline, const std::string& details) {
  result.headline += (result.status == Status::failed ? "; " : "") + headline;
  result.status = Status::failed;
  result.details += details;
}

bool expects_errors(const Expectations& expectations) {
  return std::ranges::count(expectations.findings, Severity::error, severity_of) > 0;
}

/// Everything but the baseline.
void check_expectations(const Scenario& scenario, const Report& report, TestResult& result) {
  const Expectations& expected = scenario.expectations;
  for (const Finding& finding : report.findings) {
    if (finding.severity() == Severity::error && !expected.findings.contains(finding.kind)) {
      add_failure(result, std::string(name_of(finding.kind)), to_text(finding));
    }
  }
  for (const Kind kind : expected.findings) {
    if (std::ranges::count(report.findings, kind, &Finding::kind) == 0) {
      add_failure(result, fmt::format("the expected {} was not found", name_of(kind)), "");
    }
  }
  if (expects_errors(expected)) return;

  if (report.program_status.value_or(0) != 0)
    add_failure(result, fmt::format("main returned {}", *report.program_status), "");
  for (const Comparison& comparison : report.comparisons) {
    if (comparison.mismatches > 0) {
      add_failure(result, "wrong values in " + comparison.tensor, to_text(comparison));
    }
  }
  for (const auto& [name, limit] : expected.budget_on(scenario.chip)) {
    const double value = metric(report, name);
    if (value <= limit) continue;
    add_failure(result, name + " over budget",
                fmt::format("{} is {:.10g}, and its budget is {:.10g} ({})\n", name, value, limit,
                            percent_change(limit, value)));
  }
}

/// Sets `baselines` to what `--update` would save.
void judge(TestRun& run, bool update, Baselines& baselines) {
  TestResult& result = run.result;
  if (!run.outcome->report) {
    result.status = run.outcome->own_fault ? Status::fault : Status::invalid;
    result.headline = "cannot run";
    result.details = run.outcome->refusal;
    return;
  }
  const Report& report = *run.outcome->report;
  const Expectations& expected = run.scenario.expectations;
  check_expectations(run.scenario, report, result);
  const bool sound = result.status == Status::passed;

  if (expects_errors(expected)) {
    if (sound) result.headline = "fails as expected";
  } else if (report.timing) {
    Baseline now{run.model, metrics_of(report), report.checksums};
    for (const auto& [field, value] : report.tiling) now.tiling[field] = to_string(value);
    const bool known = baselines.contains(result.chip);
    Baseline before = known ? baselines.at(result.chip) : now;
    const bool outdated = before != now;
    // A comparison says more than a checksum, so an output that has gained one has not changed.
    for (const Comparison& comparison : report.comparisons)
      before.checksums.erase(comparison.tensor);
    const Movement moved = movement(before, now, update ? Expectations().drift : expected.drift);
    if (update && sound && (!known || outdated)) {
      result.status = Status::updated;
      result.details = moved.details;
      baselines[result.chip] = now;
    } else if (!known && !update) {
      add_failure(
          result, "no baseline",
          "Save one with: tiksim test --update " + shell_word(result.scenario.string()) + '\n');
    } else if (!moved.headline.empty()) {
      add_failure(result, moved.headline,
                  moved.details + (sound ? "If that is intended, run again with --update.\n" : ""));
    }
    if (result.status != Status::failed) {
      const bool compared = report.verified || (known && !report.checksums.empty());
      result.headline = with_commas(report.timing->cycles) +
                        (compared ? " cycles" : " cycles, values not compared");
    }
  }
  if (result.status == Status::failed)
    result.details += "Replay: " + to_command(run.scenario) + '\n';
}

/// The runs of one scenario file, once all of them have ended.
void judge_file(std::span<TestRun> runs, bool update) {
  const fs::path file = baseline_file(runs.front().result.scenario);
  Baselines saved;
  try {
    saved = load_baselines(file);
  } catch (const RequestError& error) {
    // Such as a merge conflict, which --update fixes.
    for (TestRun& run : runs) {
      if (!update || !is_baseline(file)) run.outcome = Outcome{std::nullopt, error.what()};
    }
  }

  Baselines baselines = saved;
  for (TestRun& run : runs) judge(run, update, baselines);
  const bool unreadable = runs.front().result.chip.empty();
  if (!update || unreadable) return;
  std::erase_if(baselines, [&](const auto& entry) {
    return std::ranges::none_of(runs,
                                [&](const TestRun& run) { return run.result.chip == entry.first; });
  });
  if (baselines != saved) save_baselines(file, baselines);
}

}  // namespace

std::vector<TestResult> test_scenarios(const std::vector<fs::path>& paths,
                                       const TestSettings& settings) {
  std::vector<TestRun> runs;
  std::vector<std::size_t> file_ends;
  for (const fs::path& file : scenario_files(paths)) {
    std::ranges::move(runs_of(file), std::back_inserter(runs));
    file_ends.push_back(runs.size());
  }
  std::vector<TestRun*> runnable;
  std::vector<Scenario> scenarios;
  for (TestRun& run : runs) {
    if (!run.outcome) runnable.push_back(&run);
    scenarios.push_back(run.scenario);
  }

  std::vector<TestResult> results;
  auto next_end = file_ends.begin();
  const auto judge_finished_files = [&] {
    for (; next_end != file_ends.end(); ++next_end) {
      const auto file = std::span(runs).first(*next_end).subspan(results.size());
      if (!std::ranges::all_of(file, [](const TestRun& run) { return run.outcome.has_value(); }))
        return;
      judge_file(file, settings.update);
      for (const TestRun& run : file) {
        results.push_back(run.result);
        if (settings.on_result) settings.on_result(run.result, std::ssize(runs));
      }
    }
  };

  Workers workers(settings.workers);
  workers.precompile_for(scenarios);
  workers.run(
      std::ssize(runnable),
      [&](Index i) {
        runnable[i]->start = Clock::now();
        return runnable[i]->scenario;
      },
      [&](Index i, Outcome outcome) {
        TestRun& run = *runnable[i];
        run.outcome = std::move(outcome);
        run.result.seconds = std::chrono::duration<double>(Clock::now() - run.start).count();
        judge_finished_files();
      });
  judge_finished_files();
  return results;
}

}  // namespace tiksim
