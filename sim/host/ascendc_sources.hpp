// What can be told of a program by reading its files, before any is compiled.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace tiksim {

/// Of one source with the user's headers that it includes, on whichever branch of `#if`.
struct SourceSurvey {
  bool has_device_code = false;
  bool uses_runtime = false;
  bool asks_core_kind = false;  ///< At compile time, so that each kind needs a build of its own.
  bool launches_by_name = false;
  std::set<std::string> launch_headers;        ///< NAME, for each aclrtlaunch_NAME.h.
  std::set<std::string> missing_headers = {};  ///< In none of the user's folders.
};

SourceSurvey survey(const std::filesystem::path& source,
                    const std::vector<std::filesystem::path>& include);

}  // namespace tiksim
