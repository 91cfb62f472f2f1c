#include "tiksim/scenario.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/toml_file.hpp"
#include "tiksim/files.hpp"
#include "tiksim/kernel_file.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace {

template <class Map, class Convert>
std::string toml_table(std::string_view name, const Map& entries, const Convert& convert) {
  std::string text = entries.empty() ? "" : fmt::format("\n[{}]\n", name);
  for (const auto& [key, value] : entries) {
    text += fmt::format("{} = {}\n", toml_key(key), toml_value(convert(value)));
  }
  return text;
}

std::string toml_kinds(std::string_view key, const std::set<Kind>& kinds) {
  std::vector<std::string_view> names;
  names.reserve(kinds.size());
  for (const Kind kind : kinds) names.push_back(name_of(kind));
  return kinds.empty() ? "" : fmt::format("{} = [\"{}\"]\n", key, fmt::join(names, "\", \""));
}

template <class Item, class Convert>
std::string toml_list(std::string_view key, const std::vector<Item>& items,
                      const Convert& convert) {
  std::vector<std::string> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(toml_value(convert(item)));
  return items.empty() ? "" : fmt::format("{} = [{}]\n", key, fmt::join(values, ", "));
}

std::string compare_tables(const std::map<std::string, Closeness>& outputs) {
  std::string text;
  for (const auto& [name, closeness] : outputs) {
    text += fmt::format("\n[compare.{}]\n", toml_key(name));
    if (closeness.rtol) text += fmt::format("rtol = {}\n", toml_value(*closeness.rtol));
    if (closeness.atol) text += fmt::format("atol = {}\n", toml_value(*closeness.atol));
  }
  return text;
}

ParamValue drift_value(const Drift& drift) {
  if (drift.fraction == 0) return drift.absolute;
  return fmt::format("{:g}%", 100 * drift.fraction);
}

}  // namespace

std::string to_toml(const Scenario& scenario, const std::filesystem::path& folder) {
  const auto from_folder = [&](const std::filesystem::path& file) -> std::string {
    return path_from(folder, file);
  };
  std::string text;
  const auto set = [&](std::string_view key, const ParamValue& value) {
    text += fmt::format("{} = {}\n", key, toml_value(value));
  };
  set("format_version", kScenarioVersion);
  set("kernel", is_users_code(scenario.kernel) ? from_folder(scenario.kernel) : scenario.kernel);
  set("chip", is_chip_file(scenario.chip) ? from_folder(scenario.chip) : scenario.chip);
  set("l2", std::string(name_of(scenario.l2)));
  set("seed", static_cast<Index>(scenario.seed));
  if (scenario.timing_only) set("timing_only", true);
  if (!scenario.verify) set("verify", false);
  if (scenario.max_instructions) set("max_instructions", *scenario.max_instructions);
  if (scenario.timeout_seconds) set("timeout", *scenario.timeout_seconds);
  if (scenario.auto_sync) set("auto_sync", *scenario.auto_sync);
  if (scenario.rtol) set("rtol", *scenario.rtol);
  if (scenario.atol) set("atol", *scenario.atol);
  const ProgramOptions& program = scenario.program;
  if (!program.entry.empty()) set("entry", program.entry);
  if (!program.call.empty()) set("call", program.call);
  if (!program.run_in.empty()) set("run_in", from_folder(program.run_in));
  text += toml_list("sources", program.sources, from_folder) +
          toml_list("include", program.include, from_folder) +
          toml_list("define", program.define, std::identity()) +
          toml_list("args", program.args, std::identity());
  const Expectations& expected = scenario.expectations;
  return text + toml_kinds("suppress", scenario.suppress) +
         toml_kinds("findings", expected.findings) +
         toml_table("params", scenario.params, std::identity()) +
         toml_table("set", scenario.overrides, std::identity()) +
         toml_table("inputs", scenario.inputs, from_folder) +
         toml_table("expect", scenario.expect, from_folder) + compare_tables(scenario.compare) +
         toml_table("tensors", program.tensors, std::identity()) +
         toml_table("alias", program.aliases, std::identity()) +
         toml_table("tolerance", expected.drift, drift_value) +
         toml_table("budget", expected.budget_on(scenario.chip), std::identity());
}

std::map<std::string, double> Expectations::budget_on(const std::string& chip) const {
  const auto own = chip_budgets.find(short_chip_name(chip));
  std::map<std::string, double> limits = own != chip_budgets.end() ? own->second : budget;
  limits.insert(budget.begin(), budget.end());
  return limits;
}

std::string to_command(const Scenario& scenario) {
  std::string command = "tiksim run " + shell_word(scenario.kernel);
  const auto add = [&](std::string_view option, const std::string& value) {
    command += fmt::format(" {} {}", option, shell_word(value));
  };
  const ProgramOptions& program = scenario.program;
  for (const auto& source : program.sources) command += ' ' + shell_word(source.string());
  for (const auto& folder : program.include) add("-I", folder);
  for (const std::string& definition : program.define) add("-D", definition);
  if (!program.entry.empty()) add("--entry", program.entry);
  if (!program.call.empty()) add("--call", program.call);
  for (const auto& [output, input] : program.aliases)
    add("--alias", fmt::format("{}={}", output, input));
  if (!program.run_in.empty()) add("--run-in", program.run_in);
  for (const auto& [name, form] : program.tensors)
    add("--tensor", fmt::format("{}={}", name, form));
  if (scenario.auto_sync) add("--auto-sync", *scenario.auto_sync ? "on" : "off");
  if (scenario.rtol) add("--rtol", fmt::format("{}", *scenario.rtol));
  if (scenario.atol) add("--atol", fmt::format("{}", *scenario.atol));
  for (const auto& [name, closeness] : scenario.compare) {
    if (closeness.rtol) add("--rtol", fmt::format("{}={}", name, *closeness.rtol));
    if (closeness.atol) add("--atol", fmt::format("{}={}", name, *closeness.atol));
  }
  if (scenario.chip != default_chip_for(scenario.kernel)) add("--chip", scenario.chip);
  for (const auto& [name, value] : scenario.params) add("-p", name + '=' + to_string(value));
  for (const auto& [key, value] : scenario.overrides)
    add("--set", fmt::format("{}={}", key, value));
  for (const auto& [name, file] : scenario.inputs) add("--in", name + '=' + file.string());
  for (const auto& [name, file] : scenario.expect) add("--expect", name + '=' + file.string());
  for (const Kind kind : scenario.suppress) add("--suppress", std::string(name_of(kind)));
  if (scenario.l2 != L2Start::cold) add("--l2", std::string(name_of(scenario.l2)));
  if (scenario.seed != 0) add("--seed", std::to_string(scenario.seed));
  if (scenario.max_instructions) {
    add("--max-instructions", std::to_string(*scenario.max_instructions));
  }
  if (scenario.timeout_seconds) add("--timeout", fmt::format("{}", *scenario.timeout_seconds));
  if (scenario.timing_only) command += " --timing-only";
  if (!scenario.verify) command += " --no-verify";
  if (!program.args.empty()) command += " --";
  for (const std::string& argument : program.args) command += ' ' + shell_word(argument);
  return command;
}

RunOptions options_of(const Scenario& scenario) {
  RunOptions options{.chip = load_chip(scenario.chip, scenario.overrides),
                     .params = scenario.params,
                     .inputs = {scenario.inputs.begin(), scenario.inputs.end()},
                     .expect = {scenario.expect.begin(), scenario.expect.end()},
                     .seed = scenario.seed,
                     .timing_only = scenario.timing_only,
                     .verify = scenario.verify,
                     .l2 = scenario.l2,
                     .suppress = scenario.suppress,
                     .auto_sync = scenario.auto_sync,
                     .rtol = scenario.rtol,
                     .atol = scenario.atol,
                     .compare = scenario.compare};
  options.max_instructions = scenario.max_instructions.value_or(options.max_instructions);
  options.fixes_max_instructions = scenario.max_instructions.has_value();
  return options;
}

Scenario resolved(Scenario scenario, const KernelDescription& kernel) {
  for (const Parameter& parameter : kernel.params)
    scenario.params[parameter.name] = parameter.value;
  return scenario;
}

L2Start parse_l2_start(std::string_view name) {
  for (const L2Start start : {L2Start::cold, L2Start::warm}) {
    if (lower_case(name) == name_of(start)) return start;
  }
  throw RequestError(unknown_name_message("state of L2", name, {"cold", "warm"}));
}

}  // namespace tiksim
