#include "tiksim/tune.hpp"

#include <fmt/format.h>

#include "progress_line.hpp"
#include "scenario_options.hpp"
#include "tiksim/files.hpp"

namespace tiksim::cli {
namespace {

constexpr Index kDefaultTop = 5;
constexpr Index kMaxBudget = 1000;

/// A scenario that somebody has typed or edited does not come out of a round trip unchanged.
bool is_saved_scenario(const std::filesystem::path& file, const std::string& head) {
  try {
    return to_toml(load_scenario(file), file.parent_path()).starts_with(head) &&
           head.find("\n[params]") != std::string::npos;
  } catch (const RequestError&) {
    return false;
  }
}

Exit tune_target(const Arguments& arguments) {
  const std::filesystem::path saved =
      arguments.has("save") ? std::filesystem::absolute(*arguments.text("save")) : "";
  require_own_file(saved, "--save",
                   [&](const std::string& head) { return is_saved_scenario(saved, head); });
  ProgressLine line;
  TuneSettings settings{.workers = worker_count(arguments)};
  settings.budget = arguments.integer("budget", 1, kMaxBudget).value_or(settings.budget);
  settings.on_progress = [&](Index evaluated, double best_us) {
    line.show(evaluated, settings.budget, "run", fmt::format("best {:.2f} us", best_us));
  };
  const Index top = arguments.integer("top", 1).value_or(kDefaultTop);

  const Tuning tuning = tune(sweep_of(arguments), settings);
  line.clear();
  print(arguments.has("json") ? to_json(tuning, top) : to_text(tuning, top, Palette::of(stdout)));
  if (!tuning.best.passed()) return Exit::kernel_wrong;
  if (!saved.empty()) write_file(saved, {to_toml(tuning.scenario, saved.parent_path())});
  return Exit::ok;
}

}  // namespace

Command tune_command() {
  return {"tune", "TARGET [SOURCE]...", "Search a kernel's tunable parameters for the fastest run",
          scenario_options({{"save", "SCENARIO", "save the winner as a scenario file"},
                            {"json", "", "print the result as JSON"},
                            {"top", "N", "points to show (default 5)"},
                            {"budget", "N", "the most points to time (default 90)"},
                            workers_option()}),
          tune_target};
}

}  // namespace tiksim::cli
