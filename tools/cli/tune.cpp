#include "tiksim/tune.hpp"

#include <fmt/core.h>

#include "progress_line.hpp"
#include "scenario_options.hpp"
#include "tiksim/files.hpp"

namespace tiksim::cli {
namespace {

constexpr Index kDefaultTop = 5;
constexpr Index kMaxBudget = 1000;

Exit tune_target(const Arguments& arguments) {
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
  if (const auto name = arguments.text("save")) {
    const std::filesystem::path file = std::filesystem::absolute(*name);
    write_file(file, {to_toml(tuning.scenario, file.parent_path())});
  }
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
