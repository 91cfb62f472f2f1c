#pragma once

#include <limits>
#include <string>
#include <variant>
#include <vector>

#include "tiksim/memory/index.hpp"

namespace tiksim {

/// A value for a parameter. Text, as from the command line, is read as the kernel's type.
using ParamValue = std::variant<bool, Index, double, std::string, std::vector<Index>>;

/// As one would type it after `-p NAME=`.
std::string to_string(const ParamValue& value);

/// The integers that a parameter accepts.
struct Range {
  Index min = std::numeric_limits<Index>::min();
  Index max = std::numeric_limits<Index>::max();
  Index multiple_of = 1;
};

/// A parameter as a kernel declared it.
struct Parameter {
  std::string name;
  ParamValue value;
  ParamValue default_value;
  std::string help;
  std::string accepts;                      ///< "a multiple of 64 from 64 to 8192"
  std::vector<ParamValue> candidates = {};  ///< The values worth tuning over, if any.
};

}  // namespace tiksim
