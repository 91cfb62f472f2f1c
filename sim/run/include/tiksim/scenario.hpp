// A run described as data: what a scenario file, or a command line, says.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tiksim/run.hpp"

namespace tiksim {

inline constexpr Index kScenarioVersion = 1;

/// How far a metric may move from its baseline: `absolute + fraction * baseline`.
struct Drift {
  double absolute = 0;
  double fraction = 0;
};

/// What `tiksim test` holds a scenario to. The maps' keys are metrics, such as "peak_bytes.ub";
/// in `drift`, a group such as "peak_bytes" stands for all its members.
struct Expectations {
  std::vector<std::string> chips = {};  ///< Empty for the scenario's one `chip`.
  std::set<Kind> findings = {};
  std::map<std::string, Drift> drift = {};
  std::map<std::string, double> budget = {};
  /// By the chip's name. A chip's own entry goes before that of `budget`.
  std::map<std::string, std::map<std::string, double>> chip_budgets = {};

  std::map<std::string, double> budget_on(const std::string& chip) const;
};

/// How Ascend C or Python TIK is built and started.
struct ProgramOptions {
  std::vector<std::filesystem::path> sources = {};  ///< Besides the scenario's `kernel`.
  std::vector<std::filesystem::path> include = {};
  std::vector<std::string> define = {};  ///< "NAME" or "NAME=VALUE"
  std::vector<std::string> args = {};    ///< For `main`.
  std::filesystem::path run_in = {};     ///< Empty for the current folder.
  std::string entry = {};                ///< A `__global__` function, to launch with no `main`.
  std::map<std::string, std::string> tensors = {};  ///< Such as "f16:8x1024", for the entry.
  std::string call = {};  ///< The arguments of a Python TIK operator, as JSON.
  std::map<std::string, std::string> aliases = {};  ///< Its outputs that share an input's memory.

  bool operator==(const ProgramOptions&) const = default;
};

struct Scenario {
  /// A library kernel's name; or a source file, with ":NAME" after it if it holds several kernels
  /// in the DSL or in Python.
  std::string kernel;
  std::string chip = std::string(kDefaultChip);
  ChipOverrides overrides = {};
  L2Start l2 = L2Start::cold;
  std::map<std::string, ParamValue> params = {};
  std::map<std::string, std::filesystem::path> inputs = {};
  std::map<std::string, std::filesystem::path> expect = {};
  std::uint64_t seed = 0;
  bool timing_only = false;
  bool verify = true;
  std::set<Kind> suppress = {};
  std::optional<Index> max_instructions = {};
  std::optional<double> timeout_seconds = {};  ///< 0 for no limit at all.
  Expectations expectations = {};
  ProgramOptions program = {};
  std::optional<bool> auto_sync = {};
  std::optional<double> rtol = {};
  std::optional<double> atol = {};
  std::map<std::string, Closeness> compare = {};  ///< By output.
};

/// Its paths come back joined to the file's folder. Throws RequestError.
Scenario load_scenario(const std::filesystem::path& file);

/// For a kernel's name, a source file, or a scenario's .toml file. Throws RequestError.
Scenario scenario_for(const std::string& target);

/// Python TIK is for the first generation, so it has a default of its own.
std::string default_chip_for(const std::string& kernel);

/// Whether `target` is meant as a chip or a chip file, and not as something to run.
bool names_chip(const std::string& target);

/// The text of a scenario file that is to lie in `folder`. Of several chips, it keeps `chip`.
std::string to_toml(const Scenario& scenario, const std::filesystem::path& folder);

/// The shell command that runs it: "tiksim run matmul --chip 910a -p m=64".
std::string to_command(const Scenario& scenario);

/// Loads the chip. Throws RequestError.
RunOptions options_of(const Scenario& scenario);

/// `scenario` with every parameter spelt out as `kernel` resolved it.
Scenario resolved(Scenario scenario, const KernelDescription& kernel);

/// Throws RequestError.
L2Start parse_l2_start(std::string_view name);

}  // namespace tiksim
