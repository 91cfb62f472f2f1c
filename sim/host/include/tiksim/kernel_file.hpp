// Users' kernels: from a .cpp file to a Kernel.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tiksim/dsl/kernel.hpp"

namespace tiksim {

struct KernelFile {
  std::filesystem::path source;
  std::string kernel;  ///< Empty for the file's only kernel, or the one named as the file is.
};

/// Reads "dir/file.cpp" or "dir/file.cpp:name". Empty for anything else.
std::optional<KernelFile> parse_kernel_file(const std::string& target);

/// Reads "dir/op.py" or "dir/op.py:function". Empty for anything else.
std::optional<KernelFile> parse_python_file(const std::string& target);

/// Whether `target` is a folder with an `op_host`.
bool is_operator_project(const std::string& target);

/// Whether `target` is a path, and not the name of a library kernel.
inline bool is_users_code(const std::string& target) {
  return parse_kernel_file(target) || parse_python_file(target) || is_operator_project(target);
}

/// $TIKSIM_CACHE, or else "tiksim" in the user's cache folder.
std::filesystem::path cache_folder();

/// The shared object of `source`, compiled by $CXX with $TIKSIM_CXXFLAGS unless the cache has it
/// for the present text of the file and its headers. Throws RequestError with the compiler's
/// message.
std::filesystem::path compile_kernel(const std::filesystem::path& source);

/// Loads what `compile_kernel` gave for `file` into this process. Throws RequestError.
Kernel load_kernel(const KernelFile& file, const std::filesystem::path& shared_object);

}  // namespace tiksim
