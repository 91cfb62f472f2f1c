// What a trace of a million instructions costs.
#pragma once

#include <filesystem>

namespace tiksim::benchmark {

/// The least CPU time over the tries, in seconds.
struct TraceCosts {
  double untraced = 0;  ///< The run with --timing-only.
  double traced = 0;
  double window_query = 0;  ///< Listing every instruction in a thousandth of the run, as JSON.
};

TraceCosts measure_traces(const std::filesystem::path& tiksim, int tries);

}  // namespace tiksim::benchmark
