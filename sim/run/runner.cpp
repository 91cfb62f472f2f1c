#include "tiksim/runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/kernel_threw.hpp"
#include "host/child.hpp"
#include "report/json.hpp"
#include "run/target.hpp"
#include "tiksim/catalogue.hpp"
#include "tiksim/files.hpp"
#include "tiksim/interrupt.hpp"
#include "tiksim/kernel_file.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/saved_run.hpp"

namespace tiksim {
namespace fs = std::filesystem;
namespace {

constexpr double kSecondsToDescribeAfterDeath = 1;

void add_checksums(Result& result) {
  for (const auto& [name, array] : result.outputs) {
    if (std::ranges::count(result.report.comparisons, name, &Comparison::tensor) > 0) continue;
    const auto bytes = array.bytes();
    result.report.checksums[name] =
        fingerprint({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
}

/// A scenario whose kernel is compiled and whose chip is loaded. None of the kernel's code has run.
struct Request {
  Scenario scenario;
  RunOptions options;
  Target target;
  std::vector<RecorderFactory> recorders = {};

  /// Saves the outputs in `staging`, unless that is empty.
  Report execute(const ProgressSink& on_progress, const fs::path& staging) const {
    RunOptions watched = options;
    watched.on_progress = on_progress;
    for (const RecorderFactory& make : recorders) watched.recorders.push_back(make(staging));
    Result result = target.run(scenario, watched);
    if (scenario.verify) add_checksums(result);
    if (!staging.empty()) save_outputs(staging, result.outputs);
    return std::move(result.report);
  }

  Task task(std::function<std::string(const ProgressSink&)> work) const {
    const fs::path& shared_object = target.shared_object();
    const bool watch_for_stall = !shared_object.empty() && !scenario.timeout_seconds;
    return {std::move(work), scenario.timeout_seconds.value_or(0),
            watch_for_stall ? kStallSeconds : 0, shared_object};
  }

  Task run_task(const fs::path& staging) const {
    return task(
        [this, staging](const ProgressSink& sink) { return to_json(execute(sink, staging)); });
  }

  Task describe_task() const {
    return task(
        [this](const ProgressSink&) { return to_json(target.describe(scenario, options)); });
  }
};

Ending run_child(const Task& task, const ProgressSink& on_progress = {}) {
  Ending result;
  run_children(
      1, 1, [&](Index) { return task; }, [&](Index, Ending ending) { result = std::move(ending); },
      on_progress);
  return result;
}

/// Throws what the child threw.
void rethrow(const Ending& ending) {
  if (ending.how == Ending::How::refused) throw RequestError(ending.text);
  if (ending.how == Ending::How::faulted) throw InternalError(ending.text);
}

/// The report died with the process, so the kernel's declarations are asked for again.
Report report_of_death(const Request& request, const Finding& cause) {
  Report report;
  Task task = request.describe_task();
  task.timeout_seconds = kSecondsToDescribeAfterDeath;
  if (const Ending ending = run_child(task); ending.how == Ending::How::returned) {
    report.kernel = parse_description(ending.text);
  } else {
    report.kernel.name = fs::path(request.scenario.kernel).stem();
    for (const auto& [name, value] : request.scenario.params) {
      report.kernel.params.push_back({name, value, value, "", ""});
    }
  }
  const RunOptions& options = request.options;
  report.chip = options.chip.name;
  report.calibrated = options.chip.calibrated;
  report.timing_only = options.timing_only;
  report.l2 = options.l2;
  report.seed = options.seed;
  report.findings = {cause};
  if (constexpr std::string_view kKernel = "the kernel";
      request.target.ends_on_the_host() && cause.message.starts_with(kKernel))
    report.findings[0].message.replace(0, kKernel.size(),
                                       "the operator's tiling function, or its inference,");
  return report;
}

Report report_of(const Request& request, const Ending& ending) {
  rethrow(ending);
  return ending.how == Ending::How::died ? report_of_death(request, ending.finding)
                                         : parse_report(ending.text);
}

}  // namespace

Report run_scenario(const Scenario& scenario, const RunSettings& settings) {
  if (!settings.recorders.empty() && settings.out.empty()) {
    throw RequestError("a trace or a dump needs a folder to go to; add --out DIR");
  }
  Request request{scenario, options_of(scenario), Target(scenario), settings.recorders};
  request.target = request.target.prepared(scenario, request.options);
  request.options.threads = settings.threads;
  request.options.explain = settings.explain;

  if (!settings.out.empty()) {
    require_safe_to_save(settings.out, scenario, settings.recorded, [&] {
      // A kernel that fails here fails in its run too, which says more.
      const Ending ending = run_child(request.describe_task());
      return ending.how == Ending::How::returned ? parse_description(ending.text)
                                                 : KernelDescription{};
    });
  }

  std::optional<InterruptGuard> guard;
  if (!settings.in_process) guard.emplace();
  std::optional<ScratchFolder> scratch;
  const fs::path staging = settings.out.empty() ? fs::path() : scratch.emplace(settings.out).path();

  Report report;
  bool died = false;
  if (settings.in_process) {
    report = request.execute(settings.on_progress, staging);
  } else {
    const Ending ending = run_child(request.run_task(staging), settings.on_progress);
    died = ending.how == Ending::How::died;
    report = report_of(request, ending);
  }
  if (died && !settings.recorders.empty() && fs::exists(settings.out / kTraceFile)) {
    report.notes.push_back(fmt::format(
        "this run left no trace, so '{}' still holds the earlier run", settings.out.string()));
  } else if (scratch) {
    commit_run(staging, settings.out, scenario, report);
  }
  return report;
}

KernelDescription describe_scenario(const Scenario& scenario) {
  const Request request{scenario, options_of(scenario), Target(scenario)};
  const Ending ending = run_child(request.describe_task());
  rethrow(ending);
  if (ending.how == Ending::How::died) {
    throw RequestError(
        fmt::format("cannot describe '{}':\n{}", scenario.kernel, to_text(ending.finding)));
  }
  return parse_description(ending.text);
}

void Workers::precompile(const std::set<std::string>& kernels) const {
  std::vector<Scenario> scenarios;
  scenarios.reserve(kernels.size());
  for (const std::string& kernel : kernels) scenarios.push_back({.kernel = kernel});
  precompile_for(scenarios);
}

void Workers::precompile_for(const std::vector<Scenario>& scenarios) const {
  std::set<std::string> started;
  const auto task = [&](Index i) -> std::optional<Task> {
    const Scenario& scenario = scenarios[i];
    if (!is_users_code(scenario.kernel) || !started.insert(Target::key_of(scenario)).second)
      return std::nullopt;
    return Task{
        [&scenario](const ProgressSink&) { return Target(scenario).shared_object().string(); }};
  };
  run_children(std::ssize(scenarios), count_, task, [](Index, const Ending&) {});
}

const Target& Workers::target_of(const Scenario& scenario) {
  std::shared_ptr<const Target>& target = targets_[Target::key_of(scenario)];
  if (!target) target = std::make_shared<Target>(scenario);
  return *target;
}

std::vector<std::string> Workers::refusals_of(
    const Scenario& scenario, const std::vector<std::map<std::string, ParamValue>>& params) {
  Request request{scenario, {}, target_of(scenario)};
  try {
    request.options = options_of(scenario);
  } catch (const RequestError& error) {
    return std::vector<std::string>(params.size(), error.what());
  }
  const Ending ending = run_child(request.task([&](const ProgressSink&) {
    std::string refusals;
    RunOptions options = request.options;
    for (const auto& each : params) {
      options.params = each;
      try {
        request.target.describe(scenario, options);
      } catch (const KernelThrew&) {  // NOLINT(bugprone-empty-catch): its run reports the crash
      } catch (const RequestError& error) {
        refusals += error.what();
      }
      refusals += '\0';
    }
    return refusals;
  }));
  // If one of them crashes the kernel, none is refused here, and the runs show which it was.
  std::vector<std::string> refusals;
  if (ending.how == Ending::How::returned) refusals = split(ending.text, '\0');
  refusals.resize(params.size());
  return refusals;
}

void Workers::run(Index count, const std::function<Scenario(Index)>& scenario,
                  const std::function<void(Index, Outcome)>& on_done) {
  std::map<Index, Request> running;
  const auto start = [&](Index i) -> std::optional<Task> {
    const Scenario next = scenario(i);
    try {
      const RunOptions options = options_of(next);
      const Request request{next, options, target_of(next).prepared(next, options)};
      return running.emplace(i, request).first->second.run_task({});
    } catch (const RequestError& error) {
      on_done(i, {std::nullopt, error.what()});
      return std::nullopt;
    }
  };
  run_children(count, count_, start, [&](Index i, const Ending& ending) {
    const Request request = std::move(running.extract(i).mapped());
    if (ending.how == Ending::How::refused) {
      on_done(i, {std::nullopt, ending.text});
    } else if (ending.how == Ending::How::faulted) {
      on_done(i, {std::nullopt, "internal error: " + ending.text, true});
    } else {
      on_done(i, {report_of(request, ending), ""});
    }
  });
}

}  // namespace tiksim
