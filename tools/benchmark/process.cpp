#include "process.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>

#include "support/program.hpp"

namespace tiksim::benchmark {

Finished run_process(const std::vector<std::string>& command) {
  const auto start = std::chrono::steady_clock::now();
  ProgramResult result = run_program(command, Capture::output);
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  if (!result.succeeded) {
    throw std::runtime_error(fmt::format("this failed: {}", fmt::join(command, " ")));
  }
  return {std::move(result.output), result.cpu_seconds, wall.count(), result.peak_bytes};
}

}  // namespace tiksim::benchmark
