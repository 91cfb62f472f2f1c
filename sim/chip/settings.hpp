// A chip's description on its way from a file to a `Chip`: values under dotted keys.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "tiksim/chip.hpp"

namespace tiksim::chip {

using Words = std::vector<std::string>;

struct Setting {
  std::variant<double, bool, std::string, Words> value;
  std::string basis;
  std::string source;
  std::string place;  ///< For messages: "my_chip.toml:12", or "--set".
};

using Settings = std::map<std::string, Setting>;

/// One TOML file, without what it extends. Throws RequestError.
Settings parse_toml(std::string_view text, const std::string& file);

/// The right-hand side of `--set KEY=VALUE`: a TOML value, or else a bare word.
Setting parse_override(const std::string& text);

/// The chip that a CANN platform file describes.
struct Platform {
  std::string soc;         ///< "Ascend910B3"
  std::string generation;  ///< "Ascend910B"
};

/// Both throw RequestError. The files of other generations have a name, but other figures.
Platform identify_platform(std::string_view text, const std::string& file);
Settings parse_platform(std::string_view text, const std::string& file);

/// Throws RequestError for a key that is unknown, missing, or holds the wrong thing.
Chip build_chip(const Settings& settings, const std::string& file);

}  // namespace tiksim::chip
