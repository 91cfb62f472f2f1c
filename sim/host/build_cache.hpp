// Shared objects that were compiled from users' sources, kept until any of those changes.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace tiksim {

inline constexpr long kMaxSourceBytes = 64L << 20;

/// Builds `output`, using its folder for scratch files. Gives the files that it read.
using Build = std::function<std::vector<std::string>(const std::filesystem::path& output)>;

/// `settings` holds all that the result depends on besides those files.
std::filesystem::path build_once(const std::string& settings, const Build& build);

/// The prerequisites of the one rule that the compiler's -MD wrote.
std::vector<std::string> prerequisites(const std::filesystem::path& rule_file);

/// The words of an environment variable.
std::vector<std::string> words_of_variable(const char* name);

/// Loads what was built from `source`. Throws RequestError.
void* open_shared_object(const std::filesystem::path& shared_object, const std::string& source);

}  // namespace tiksim
