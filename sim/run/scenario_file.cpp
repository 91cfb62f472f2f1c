#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "support/toml_file.hpp"
#include "tiksim/files.hpp"
#include "tiksim/kernel_file.hpp"
#include "tiksim/metrics.hpp"
#include "tiksim/scenario.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace {

std::set<Kind> kinds_in(const TomlEntry& entry) {
  std::set<Kind> kinds;
  for (const std::string& name : entry.texts()) kinds.insert(parse_kind(name));
  return kinds;
}

/// A plain number is absolute; "2%" is relative to the baseline.
Drift drift_in(const TomlEntry& entry) {
  const auto* text = std::get_if<std::string>(&entry.param());
  if (text == nullptr) return {.absolute = entry.number()};
  double percent = -1;
  const std::string_view rest =
      std::from_chars(text->data(), text->data() + text->size(), percent).ptr;
  if ((rest != "%" && rest != " %") || !std::isfinite(percent) || percent < 0) {
    throw RequestError(fmt::format(R"('{}' must be a number, or a share such as "2%", not "{}")",
                                   entry.key, *text));
  }
  return {.fraction = percent / 100};
}

class ScenarioReader {
 public:
  explicit ScenarioReader(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void read(const TomlEntry& entry) {
    if (entry.table.empty()) {
      read_setting(entry);
    } else {
      read_table_entry(entry);
    }
  }

  const Scenario& scenario() const { return scenario_; }

 private:
  std::string beside_file(const std::string& path) const { return folder_ / path; }

  std::string chip_named(const std::string& name) const {
    return is_chip_file(name) ? beside_file(name) : name;
  }

  void read_setting(const TomlEntry& entry) {
    const std::string& key = entry.key;
    if (key == "kernel") {
      scenario_.kernel =
          is_users_code(beside_file(entry.text())) ? beside_file(entry.text()) : entry.text();
      if (!has_chip_) scenario_.chip = default_chip_for(scenario_.kernel);
    } else if (key == "chip" || key == "chips") {
      read_chips(entry);
    } else if (key == "l2") {
      scenario_.l2 = parse_l2_start(entry.text());
    } else if (key == "seed") {
      scenario_.seed = entry.integer(0);
    } else if (key == "timing_only") {
      scenario_.timing_only = entry.flag();
    } else if (key == "verify") {
      scenario_.verify = entry.flag();
    } else if (key == "suppress") {
      scenario_.suppress = kinds_in(entry);
    } else if (key == "max_instructions") {
      scenario_.max_instructions = entry.integer(1);
    } else if (key == "timeout") {
      scenario_.timeout_seconds = entry.number();
    } else if (key == "findings") {
      scenario_.expectations.findings = kinds_in(entry);
    } else if (key == "rtol" || key == "atol") {
      (key == "rtol" ? scenario_.rtol : scenario_.atol) = entry.number();
    } else if (key == "auto_sync") {
      scenario_.auto_sync = entry.flag();
    } else if (!read_program_setting(entry)) {
      throw RequestError(unknown_name_message(
          "key", key, {"format_version", "kernel",      "chip",     "chips",    "l2",
                       "seed",           "timing_only", "verify",   "suppress", "max_instructions",
                       "timeout",        "findings",    "rtol",     "atol",     "auto_sync",
                       "sources",        "include",     "define",   "args",     "run_in",
                       "entry",          "blocks",      "call",     "[alias]",  "[tensors]",
                       "[params]",       "[inputs]",    "[expect]", "[set]",    "[compare]",
                       "[tolerance]",    "[budget]"}));
    }
  }

  bool read_program_setting(const TomlEntry& entry) {
    const std::string& key = entry.key;
    ProgramOptions& program = scenario_.program;
    if (key == "sources" || key == "include") {
      for (const std::string& path : entry.texts())
        (key == "sources" ? program.sources : program.include).emplace_back(beside_file(path));
    } else if (key == "define" || key == "args") {
      (key == "define" ? program.define : program.args) = entry.texts();
    } else if (key == "run_in") {
      program.run_in = beside_file(entry.text());
    } else if (key == "entry") {
      program.entry = entry.text();
    } else if (key == "call") {
      program.call = entry.text();
    } else if (key == "blocks") {
      scenario_.params[std::string(kBlocksParameter)] = entry.integer(1);
    } else {
      return false;
    }
    return true;
  }

  void read_chips(const TomlEntry& entry) {
    if (std::exchange(has_chip_, true)) throw RequestError("give 'chip' or 'chips', not both");
    if (entry.key == "chip") {
      const auto* number = std::get_if<Index>(&entry.param());  // chip = 310
      scenario_.chip = number != nullptr ? std::to_string(*number) : chip_named(entry.text());
      return;
    }
    auto& chips = scenario_.expectations.chips;
    for (const std::string& name : entry.texts()) chips.push_back(chip_named(name));
    if (chips.empty()) throw RequestError("'chips' must name at least one chip");
    scenario_.chip = chips.front();
  }

  void read_table_entry(const TomlEntry& entry) {
    const std::string& table = entry.table;
    if (table == "params") {
      scenario_.params[entry.key] = entry.param();
    } else if (table == "inputs") {
      scenario_.inputs[entry.key] = beside_file(entry.text());
    } else if (table == "expect") {
      scenario_.expect[entry.key] = beside_file(entry.text());
    } else if (table == "tensors") {
      scenario_.program.tensors[entry.key] = entry.text();
    } else if (table == "alias") {
      scenario_.program.aliases[entry.key] = entry.text();
    } else if (table == "set") {
      scenario_.overrides[entry.key] = to_string(entry.param());
    } else if (table == "tolerance") {
      require_metric_or_group(entry.key);
      scenario_.expectations.drift[entry.key] = drift_in(entry);
    } else if (table == "budget") {
      read_budget(entry);
    } else if (table == "compare") {
      read_closeness(entry);
    } else {
      throw RequestError(unknown_name_message("table", table,
                                              {"params", "inputs", "expect", "tensors", "alias",
                                               "set", "compare", "tolerance", "budget"}));
    }
  }

  /// "cycles", or "910b3.cycles" for one of the scenario's chips.
  void read_budget(const TomlEntry& entry) {
    Expectations& expected = scenario_.expectations;
    const std::size_t dot = entry.key.find('.');
    const std::string chip = short_chip_name(entry.key.substr(0, dot));
    std::vector<std::string> chips =
        expected.chips.empty() ? std::vector{scenario_.chip} : expected.chips;
    for (std::string& name : chips) name = short_chip_name(name);
    const bool is_own = dot != std::string::npos && std::ranges::count(chips, chip) > 0;
    if (!is_own && dot != std::string::npos && std::isdigit(chip[0]) != 0) {
      throw RequestError(unknown_name_message("chip of this scenario", chip, chips));
    }
    const std::string metric = is_own ? entry.key.substr(dot + 1) : entry.key;
    require_metric(metric);
    (is_own ? expected.chip_budgets[chip] : expected.budget)[metric] = entry.number();
  }

  void read_closeness(const TomlEntry& entry) {
    const bool relative = entry.key.ends_with(".rtol");
    if (!relative && !entry.key.ends_with(".atol")) {
      throw RequestError(fmt::format(
          "[compare] takes an output with its rtol or atol, as in y.rtol = 1e-2, not '{}'",
          entry.key));
    }
    Closeness& closeness = scenario_.compare[entry.key.substr(0, entry.key.rfind('.'))];
    (relative ? closeness.rtol : closeness.atol) = entry.number();
  }

  std::filesystem::path folder_;
  Scenario scenario_;
  bool has_chip_ = false;
};

}  // namespace

Scenario load_scenario(const std::filesystem::path& file) {
  ScenarioReader reader(file.parent_path());
  for (const TomlEntry& entry : read_toml(file, kScenarioVersion)) {
    try {
      reader.read(entry);
    } catch (const RequestError& error) {
      throw RequestError(fmt::format("{}:{}: {}", file.string(), entry.line, error.what()));
    }
  }
  if (reader.scenario().kernel.empty()) {
    throw RequestError(fmt::format(
        R"({}: no kernel is named. Put kernel = "NAME" or kernel = "FILE.cpp" before any [table])",
        file.string()));
  }
  return reader.scenario();
}

std::string default_chip_for(const std::string& kernel) {
  return std::string(parse_python_file(kernel) ? "910a" : kDefaultChip);
}

bool names_chip(const std::string& target) {
  if (is_users_code(target)) return false;
  if (extension_of(target) == ".toml") {
    const std::vector<std::string> lines = split(read_text(target, kMaxTomlBytes), '\n');
    return std::ranges::none_of(lines, [](std::string line) {
      std::erase_if(line, [](char letter) { return std::strchr(" \t\"'", letter) != nullptr; });
      return line.starts_with("kernel=");
    });
  }
  // A chip's name starts with its number, which a kernel's, being an identifier, cannot.
  const std::size_t prefix = lower_case(target).starts_with("ascend") ? std::strlen("ascend") : 0;
  return target.find_first_of("0123456789") == prefix || is_chip_file(target);
}

Scenario scenario_for(const std::string& target) {
  if (extension_of(target) == ".toml") return load_scenario(target);
  if (!is_users_code(target) && target.find_first_of("./") != std::string::npos) {
    throw RequestError(fmt::format(
        "cannot run '{}'. Accepted: a kernel's name, a .cpp, .asc or .py source, a folder "
        "with op_host and op_kernel, a scenario's .toml file",
        target));
  }
  return {.kernel = target, .chip = default_chip_for(target)};
}

}  // namespace tiksim
