// The options that say what to run, which `run`, `sweep` and `tune` share.
#pragma once

#include "command.hpp"
#include "tiksim/scenario.hpp"

namespace tiksim::cli {

/// --chip, -p and --set, then `others`.
std::vector<Option> kernel_options(const std::vector<Option>& others);

/// All options that a scenario file can hold, then `others`.
std::vector<Option> scenario_options(const std::vector<Option>& others);

/// The first operand's scenario, with the options given laid over it.
Scenario scenario_of(const Arguments& arguments);

/// The value of -j for commands that start processes: by default, one for each core.
int worker_count(const Arguments& arguments);

inline constexpr Index kMaxJobs = 512;

}  // namespace tiksim::cli
