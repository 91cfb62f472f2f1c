// Built-in chips and users' chip files.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tiksim/chip.hpp"

namespace tiksim {

inline constexpr std::string_view kDefaultChip = "910b3";

/// Figures to replace, by their dotted keys: `--set KEY=VALUE`.
using ChipOverrides = std::map<std::string, std::string>;

std::vector<std::string> builtin_chips();

/// "910b3" for "Ascend910B3", and for a chip file its name without folder and extension.
std::string short_chip_name(std::string_view name_or_file);

/// Whether `load_chip` reads this as a path rather than as a built-in chip's name.
bool is_chip_file(std::string_view name_or_file);

/// A built-in name (any letter case; "Ascend" may precede) or a file. Throws RequestError.
Chip load_chip(std::string_view name_or_file = kDefaultChip, const ChipOverrides& overrides = {});

/// One number of a chip file.
struct ChipFigure {
  std::string key;
  double value = 0;
  std::string unit;
  std::string basis;  ///< documented, measured, fitted, assumed; or overridden, by the user.
  std::string source;
};

std::vector<ChipFigure> figures_of(const Chip& chip);

}  // namespace tiksim
