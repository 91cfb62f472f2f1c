#include "batch/regression/baseline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/toml_file.hpp"
#include "tiksim/files.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace {

constexpr Index kBaselineVersion = 1;
constexpr std::string_view kHeading = "# Written by `tiksim test --update`.";
constexpr std::string_view kTilingPrefix = "tiling.";
constexpr std::string_view kChecksumPrefix = "checksum.";

Drift drift_of(const std::string& name, const std::map<std::string, Drift>& drift) {
  for (const std::string& key : {name, group_of(name)}) {
    if (drift.contains(key)) return drift.at(key);
  }
  return {};
}

/// The keys of both maps, with cycles first.
template <class Map>
std::vector<std::string> keys_of(Map first, const Map& second) {
  first.insert(second.begin(), second.end());
  std::vector<std::string> keys;
  keys.reserve(first.size());
  for (const auto& entry : first) keys.push_back(entry.first);
  std::ranges::stable_partition(keys, [](const std::string& key) { return key == "cycles"; });
  return keys;
}

template <class Map>
typename Map::mapped_type value_or(const Map& map, const std::string& key,
                                   const typename Map::mapped_type& fallback) {
  return map.contains(key) ? map.at(key) : fallback;
}

}  // namespace

std::filesystem::path baseline_file(const std::filesystem::path& scenario) {
  return std::filesystem::path(scenario).replace_extension(".baseline");
}

Baselines load_baselines(const std::filesystem::path& file) {
  Baselines baselines;
  if (!std::filesystem::exists(file)) return baselines;
  for (const TomlEntry& entry : read_toml(file, kBaselineVersion)) {
    Baseline& baseline = baselines[entry.table];
    try {
      if (entry.key == "model") {
        baseline.model = entry.text();
      } else if (entry.key.starts_with(kChecksumPrefix)) {
        baseline.checksums[entry.key.substr(kChecksumPrefix.size())] = entry.text();
      } else if (entry.key.starts_with(kTilingPrefix)) {
        baseline.tiling[entry.key.substr(kTilingPrefix.size())] = entry.text();
      } else {
        require_metric(entry.key);
        baseline.metrics[entry.key] = entry.integer(0);
      }
    } catch (const RequestError& error) {
      throw RequestError(fmt::format("{}:{}: {}", file.string(), entry.line, error.what()));
    }
  }
  return baselines;
}

bool is_baseline(const std::filesystem::path& file) {
  return head_of(file).find(kHeading) != std::string::npos;
}

void save_baselines(const std::filesystem::path& file, const Baselines& baselines) {
  std::string text = fmt::format("{}\nformat_version = {}\n", kHeading, kBaselineVersion);
  for (const auto& [chip, baseline] : baselines) {
    text += fmt::format("\n[{}]\nmodel = {}\n", toml_key(chip), toml_value(baseline.model));
    for (const std::string& name : keys_of(baseline.metrics, {})) {
      text += fmt::format("{} = {}\n", name, baseline.metrics.at(name));
    }
    for (const auto& [tensor, checksum] : baseline.checksums) {
      text += fmt::format("{}{} = {}\n", kChecksumPrefix, toml_key(tensor), toml_value(checksum));
    }
    for (const auto& [field, value] : baseline.tiling)
      text += fmt::format("{}{} = {}\n", kTilingPrefix, toml_key(field), toml_value(value));
  }
  write_file(file, {text});
}

Movement movement(const Baseline& before, const Baseline& now,
                  const std::map<std::string, Drift>& drift) {
  TableRows rows{{"", "baseline", "now", "change"}};
  for (const std::string& tensor : keys_of(before.checksums, now.checksums)) {
    const std::string from = value_or(before.checksums, tensor, "none");
    const std::string to = value_or(now.checksums, tensor, "none");
    if (from != to) rows.push_back({"values of " + tensor, from, to, "changed"});
  }
  for (const std::string& name : keys_of(before.metrics, now.metrics)) {
    const Index from = value_or(before.metrics, name, 0);
    const Index to = value_or(now.metrics, name, 0);
    const Drift allowed = drift_of(name, drift);
    const auto old_value = static_cast<double>(from);
    if (static_cast<double>(std::abs(to - from)) <= allowed.absolute + allowed.fraction * old_value)
      continue;
    rows.push_back({name, with_commas(from), with_commas(to),
                    percent_change(old_value, static_cast<double>(to))});
  }
  // The tiling is the cause, so it goes first; but the headline says what that cost.
  TableRows tiling;
  for (const std::string& field : keys_of(before.tiling, now.tiling)) {
    const std::string from = value_or(before.tiling, field, "none");
    const std::string to = value_or(now.tiling, field, "none");
    if (from != to) tiling.push_back({"tiling: " + field, from, to, "changed"});
  }
  if (rows.size() == 1 && tiling.empty()) return {};
  const std::vector<std::string> first = rows.size() > 1 ? rows[1] : tiling[0];
  rows.insert(rows.begin() + 1, tiling.begin(), tiling.end());

  const std::string more = rows.size() > 2 ? fmt::format(" and {} more", rows.size() - 2) : "";
  const std::string cause =
      before.model == now.model
          ? "The chip model is the same, and so is all of tiksim that sets cycles, so the kernel "
            "or the scenario has changed.\n"
          : fmt::format(
                "tiksim or the chip model has changed ({} to {}), so the kernel may not be the "
                "cause.\n",
                before.model, now.model);
  return {fmt::format("{} {}{}", first.front(), first.back(), more),
          table(rows, "lrrr", "") + cause};
}

}  // namespace tiksim
