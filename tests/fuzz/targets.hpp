// What is fuzzed. A target takes any bytes, and may refuse them with a RequestError; any other
// exception, and anything that a sanitizer sees, is a fault.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tiksim/report.hpp"

namespace tiksim::fuzz {

struct Target {
  std::string name;
  std::string sample;  ///< A good input, to mutate.
  std::function<void(std::string_view)> take;
};

std::vector<Target> targets();

/// Reads the bytes as the choices that make up a kernel, and runs it with and without values.
Report run_program(std::string_view bytes);

}  // namespace tiksim::fuzz
