// Runs scenarios in child processes, so that a kernel's crash or endless loop becomes a finding.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>

#include "tiksim/scenario.hpp"

namespace tiksim {

/// Without a timeout of its own, a user's kernel is stopped after so long with no sign of progress.
inline constexpr double kStallSeconds = 60;

/// Makes a recorder whose files go into a folder.
using RecorderFactory = std::function<std::shared_ptr<Recorder>(const std::filesystem::path&)>;

struct RunSettings {
  int threads = 1;
  std::string explain = {};
  /// Where to save the report, the resolved scenario and the outputs. An earlier run there is
  /// replaced only once all of the new one is on disk.
  std::filesystem::path out = {};
  /// No child process: for a debugger. A crash or a hang is then the caller's own.
  bool in_process = false;
  std::function<void(const Progress&)> on_progress = {};
  std::vector<RecorderFactory> recorders = {};  ///< Their files are saved with the rest, in `out`.
  std::vector<std::string> recorded =
      {};  ///< The names of those files, so that a clash shows before the run.
};

/// Throws RequestError as `run` does, and for a kernel file that does not compile.
Report run_scenario(const Scenario& scenario, const RunSettings& settings = {});

/// Throws RequestError, also if the kernel fails while it is being described.
KernelDescription describe_scenario(const Scenario& scenario);

/// How one of many runs ended.
struct Outcome {
  std::optional<Report> report;  ///< Empty where the request was refused.
  std::string refusal;
  bool own_fault = false;  ///< It was not the request that was wrong, but tiksim.
};

class Target;

/// Runs many scenarios, each in a process of its own.
class Workers {
 public:
  explicit Workers(int count) : count_(count) {}

  /// Compiles the kernel files among `kernels` side by side. `run` would take them one by one.
  void precompile(const std::set<std::string>& kernels) const;
  void precompile_for(const std::vector<Scenario>& scenarios) const;

  /// Runs `scenario(0)` to `scenario(count - 1)`, and calls `on_done` as each ends.
  void run(Index count, const std::function<Scenario(Index)>& scenario,
           const std::function<void(Index, Outcome)>& on_done);

  /// For each set of parameters, why `scenario` would be refused with them; or "". It launches
  /// nothing, so it is quick.
  std::vector<std::string> refusals_of(
      const Scenario& scenario, const std::vector<std::map<std::string, ParamValue>>& params);

 private:
  /// Compiles each kernel file once.
  const Target& target_of(const Scenario& scenario);

  int count_;
  std::map<std::string, std::shared_ptr<const Target>> targets_;
};

}  // namespace tiksim
