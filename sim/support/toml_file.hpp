// A TOML file as a flat list of its values.
#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "tiksim/dsl/parameter.hpp"

namespace tiksim {

inline constexpr Index kMaxTomlBytes = 1 << 20;

/// One `key = value`. The accessors throw RequestError for a value of another type.
struct TomlEntry {
  std::string table;  ///< The first part of a dotted key; empty at the top level.
  std::string key;    ///< The rest, with its dots.
  std::variant<ParamValue, std::vector<std::string>> value;
  Index line = 0;

  /// The whole key, with its table.
  std::string path() const { return table.empty() ? key : table + '.' + key; }

  const ParamValue& param() const;
  bool flag() const;
  Index integer(Index min) const;
  /// Finite, and not negative.
  double number() const;
  const std::string& text() const;
  /// One string counts as a list of one.
  std::vector<std::string> texts() const;
};

/// In the order of the file's lines, once its `format_version`, if any, is checked and taken out.
/// Throws RequestError.
std::vector<TomlEntry> parse_toml(std::string_view text, const std::string& file,
                                  Index newest_version);
std::vector<TomlEntry> read_toml(const std::filesystem::path& file, Index newest_version);

std::string toml_key(std::string_view key);
std::string toml_value(const ParamValue& value);

}  // namespace tiksim
