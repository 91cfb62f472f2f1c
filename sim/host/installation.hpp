// Where this copy of tiksim lies, in a build folder or installed.
#pragma once

#include <filesystem>
#include <vector>

namespace tiksim {

/// The libtiksim that is running.
std::filesystem::path library_file();

/// The folders of the headers that a kernel includes.
std::vector<std::filesystem::path> header_folders();

}  // namespace tiksim
