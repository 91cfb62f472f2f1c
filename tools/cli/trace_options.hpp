// Options that the commands on traces share.
#pragma once

#include "command.hpp"
#include "tiksim/runner.hpp"
#include "tiksim/trace/inspect.hpp"

namespace tiksim::cli {

/// What --trace, its limits and --dump ask of `run`.
void add_recorders(const Arguments& arguments, RunSettings& settings);

Option core_option();
Option window_option();
/// From those of --core, --window, --pipe, --line and --tensor that were given.
trace::Filter filter_of(const Arguments& arguments);

Option limit_option();
/// From --json and --limit.
trace::Presentation presentation_of(const Arguments& arguments);

/// Throws RequestError if anything failed to reach std::cout.
void finish_output();

}  // namespace tiksim::cli
