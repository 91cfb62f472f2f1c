// The folder that `tiksim run --out` saves.
#pragma once

#include <filesystem>

#include "tiksim/scenario.hpp"

namespace tiksim {

inline constexpr std::string_view kReportFile = "report.json";
inline constexpr std::string_view kScenarioFile = "scenario.toml";
inline constexpr std::string_view kTraceFile = "trace.db";

/// The report of the run saved in `folder`. Throws RequestError.
Report load_report(const std::filesystem::path& folder);

/// Throws RequestError if saving the run would replace a file that it reads, or that no earlier run
/// saved. `describe` is called only where the names of the outputs matter.
void require_safe_to_save(const std::filesystem::path& folder, const Scenario& scenario,
                          const std::vector<std::string>& recorded,
                          const std::function<KernelDescription()>& describe);

/// Writes each output as NAME.npy.
void save_outputs(const std::filesystem::path& folder, const std::map<std::string, Array>& outputs);

/// Adds the report and the scenario to the files in `staging`, then moves them all into `folder`,
/// which must be on the same file system. What is left of an earlier run there goes.
void commit_run(const std::filesystem::path& staging, const std::filesystem::path& folder,
                const Scenario& scenario, const Report& report);

}  // namespace tiksim
