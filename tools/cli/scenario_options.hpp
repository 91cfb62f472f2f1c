// The options that say what to run, which `run`, `sweep` and `tune` share.
#pragma once

#include "command.hpp"
#include "tiksim/scenario.hpp"
#include "tiksim/sweep.hpp"

namespace tiksim::cli {

/// --chip, -p and --set, then `others`.
std::vector<Option> kernel_options(const std::vector<Option>& others);

/// All options that a scenario file can hold, then `others`.
std::vector<Option> scenario_options(const std::vector<Option>& others);

/// The first operand's scenario, with the options given laid over it.
Scenario scenario_of(const Arguments& arguments);

/// The same, but that --chip, -p and --set give lists, which become the axes.
Sweep sweep_of(const Arguments& arguments);

/// -j, for commands that start processes.
Option workers_option();
int worker_count(const Arguments& arguments);

inline constexpr Index kMaxJobs = 512;

}  // namespace tiksim::cli
