// The token pass: turns preprocessed Ascend C into C++, and keeps every token on its line.
// launch.hpp shows what becomes of an entry and of a launch.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tiksim::ascendc {

struct TranslateOptions {
  /// The function of --entry, with template arguments if it takes any.
  std::string entry = {};
  /// Whether the host may launch any entry by its name.
  bool launches_by_name = false;
  /// Which parameter is the workspace, counted from the last one as 1; or 0 for none.
  int workspace_from_end = 0;
  /// For the kernel of an operator, which has one build for each key, and no host code.
  std::optional<std::uint64_t> tiling_key = {};
  bool is_operators_host = false;
  /// Leaves out the host code that no entry needs, since it binds to a framework that is absent.
  bool drops_host_code = false;
  std::vector<std::string> library_folders = {};
};

struct Translation {
  std::string text;
  std::vector<std::string> entries;  ///< Those that the file defines.
};

/// What it does not understand it leaves for the compiler to report.
Translation translate(std::string_view preprocessed, const TranslateOptions& options);

}  // namespace tiksim::ascendc
