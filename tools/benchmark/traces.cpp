#include "traces.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "process.hpp"

namespace tiksim::benchmark {

TraceCosts measure_traces(const std::filesystem::path& tiksim, int tries) {
  const auto fastest = [&](const std::vector<std::string>& command) {
    Finished best = run_process(command);
    for (int i = 1; i < tries; ++i) {
      best.cpu_seconds = std::min(best.cpu_seconds, run_process(command).cpu_seconds);
    }
    return best;
  };
  const std::filesystem::path out =
      std::filesystem::temp_directory_path() / fmt::format("tiksim-benchmark-trace-{}", getpid());

  // Four instructions for each tile. Tiles this small cost little to simulate, so tracing weighs
  // most.
  std::vector<std::string> run{tiksim, "run",      "elementwise",   "-p",    "n=32000000",
                               "-p",   "tile=128", "--timing-only", "--json"};
  const Finished untraced = fastest(run);
  run.insert(run.end(), {"--trace", "--out", out});
  const Finished traced = fastest(run);

  const long cycles = nlohmann::json::parse(untraced.output).at("cycles");
  const Finished query = fastest({tiksim, "inspect", out, "--json", "--window",
                                  fmt::format("{}:{}", cycles / 2, cycles / 2 + cycles / 1000)});
  std::filesystem::remove_all(out);
  return {untraced.cpu_seconds, traced.cpu_seconds, query.cpu_seconds};
}

}  // namespace tiksim::benchmark
