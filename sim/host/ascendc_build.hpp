// From Ascend C sources to a loaded program: preprocess, the token pass, compile, link.
#pragma once

#include <filesystem>

#include "ascendc/module.hpp"

namespace tiksim {

struct AscendSources {
  std::vector<std::filesystem::path> files;
  std::vector<std::filesystem::path> include = {};
  std::vector<std::string> define = {};
  std::string entry = {};
  std::string preamble = {};  ///< Code to put before each file that has device code.
  std::optional<std::uint64_t> tiling_key = {};  ///< For the kernel of an operator.
  bool is_operators_host = false;
};

struct AscendBuild {
  std::filesystem::path for_vector;  ///< Also for the host.
  std::filesystem::path for_cube;
  std::vector<std::string> library_folders = {};
};

bool is_ascendc(const AscendSources& sources);

/// Through the cache. Throws RequestError.
AscendBuild compile_ascendc(const AscendSources& sources);

/// Into this process. Throws RequestError, which names `source`.
const ascendc::Module& load_ascendc(const AscendBuild& build, const std::string& source);

}  // namespace tiksim
