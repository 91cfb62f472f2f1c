#pragma once

#include <string>
#include <vector>

namespace tiksim::benchmark {

/// What a process cost, its own children included.
struct Finished {
  std::string output;
  double cpu_seconds = 0;
  double wall_seconds = 0;
  double peak_bytes = 0;
};

/// Throws std::runtime_error unless the command ends with status 0.
Finished run_process(const std::vector<std::string>& command);

}  // namespace tiksim::benchmark
