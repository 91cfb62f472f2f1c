#include "host/installation.hpp"

#include <dlfcn.h>

#include "tiksim/files.hpp"
#include "tiksim/text.hpp"

namespace tiksim {

std::filesystem::path library_file() {
  static const char kInsideLibrary = 0;
  Dl_info info{};
  dladdr(&kInsideLibrary, &info);
  return std::filesystem::canonical(info.dli_fname);
}

std::vector<std::filesystem::path> header_folders() {
  // The build and the installation each write this list beside the library.
  const std::filesystem::path folder = library_file().parent_path();
  std::vector<std::filesystem::path> folders;
  for (const std::string& line :
       split(read_text(folder / "tiksim/header_folders.txt", 65536), '\n')) {
    if (!line.empty()) folders.push_back((folder / line).lexically_normal());
  }
  return folders;
}

}  // namespace tiksim
