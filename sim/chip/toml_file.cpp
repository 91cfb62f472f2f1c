// Reads chip files. A figure is a number, or `{ value = 192, documented = "where from" }`.
#include "support/toml_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "chip/settings.hpp"
#include "tiksim/error.hpp"

namespace tiksim::chip {
namespace {

constexpr Index kFormatVersion = 1;

decltype(Setting::value) value_of(const TomlEntry& entry, const std::string& place) {
  if (const auto* words = std::get_if<Words>(&entry.value)) return *words;
  const ParamValue& value = entry.param();
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* integer = std::get_if<Index>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (std::get<std::vector<Index>>(value).empty()) return Words{};
  throw RequestError(fmt::format(
      "{}: {} must be a number, true, false, a string or a list of strings", place, entry.path()));
}

/// "a.b" and "c", for "a.b.c".
std::pair<std::string, std::string> split_last(const std::string& path) {
  const std::size_t dot = path.rfind('.');
  if (dot == std::string::npos) return {"", path};
  return {path.substr(0, dot), path.substr(dot + 1)};
}

void read_basis(const std::string& key, const std::string& basis, const Setting& source,
                bool is_first, Setting& figure) {
  const Words bases{"documented", "measured", "fitted", "assumed"};
  if (std::ranges::count(bases, basis) == 0) {
    throw RequestError(
        fmt::format("{}: {}: {}", source.place, key, unknown_name_message("basis", basis, bases)));
  }
  const auto* text = std::get_if<std::string>(&source.value);
  if (!is_first || text == nullptr) {
    throw RequestError(fmt::format(R"({}: write {} as {{ value = 1, {} = "its source" }})",
                                   source.place, key, basis));
  }
  figure.basis = basis;
  figure.source = *text;
}

}  // namespace

Settings parse_toml(std::string_view text, const std::string& file) {
  Settings entries;
  for (const TomlEntry& entry : tiksim::parse_toml(text, file, kFormatVersion)) {
    const std::string place = fmt::format("{}:{}", file, entry.line);
    entries[entry.path()] = {value_of(entry, place), "assumed", file, place};
  }

  // The keys of a table that has a `value` together make one figure.
  Settings settings;
  std::set<std::string> sourced;
  for (const auto& [path, entry] : entries) {
    const auto [table, last] = split_last(path);
    const auto value = entries.find(table + ".value");
    if (value == entries.end()) {
      settings[path] = entry;
      continue;
    }
    Setting& figure = settings.try_emplace(table, value->second).first->second;
    if (last != "value") read_basis(table, last, entry, sourced.insert(table).second, figure);
  }
  return settings;
}

Setting parse_override(const std::string& text) {
  Setting setting{text, "overridden", "--set", "--set"};
  std::vector<TomlEntry> entries;
  try {
    entries = tiksim::parse_toml("value = " + text, "--set", kFormatVersion);
  } catch (const RequestError&) {
    return setting;  // A bare word is no TOML value, and stands for itself.
  }
  if (entries.size() == 1) setting.value = value_of(entries.front(), setting.place);
  return setting;
}

}  // namespace tiksim::chip
