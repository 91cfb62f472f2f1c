#include "tiksim/kernel_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "host/build_cache.hpp"
#include "host/installation.hpp"
#include "support/program.hpp"
#include "tiksim/error.hpp"
#include "tiksim/files.hpp"
#include "tiksim/interrupt.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace fs = std::filesystem;
namespace {

std::vector<std::string> compile_command(const fs::path& source) {
  std::vector<std::string> words = words_of_variable("CXX");
  if (words.empty()) words.emplace_back("c++");
  // A kernel spends its time in the library, so -O1 is enough. -g1 places a crash on its line.
  words.insert(words.end(), {"-std=c++20", "-O1", "-g1", "-fPIC", "-shared", "-ffp-contract=off",
                             "-Werror=return-type"});
  for (const fs::path& folder : header_folders()) words.push_back("-I" + folder.string());
  words.insert(words.end(), {"-x", "c++", source, "-x", "none"});
  for (std::string& flag : words_of_variable("TIKSIM_CXXFLAGS")) words.push_back(std::move(flag));
  return words;
}

/// The kernels that the shared object defines. They are kept apart from the library's own.
const std::vector<Kernel>& kernels_in(const KernelFile& file, const fs::path& shared_object) {
  static std::map<fs::path, std::vector<Kernel>> loaded;
  if (const auto found = loaded.find(shared_object); found != loaded.end()) return found->second;

  std::vector<Kernel>& registry = registered_kernels();
  const auto before = std::ssize(registry);
  open_shared_object(shared_object, file.source);
  std::vector<Kernel>& kernels = loaded[shared_object];
  kernels.assign(registry.begin() + before, registry.end());
  registry.resize(before);
  return kernels;
}

std::optional<KernelFile> parse_file(const std::string& target,
                                     const std::set<std::string>& extensions) {
  const auto is_source = [&](const std::string& file) {
    return extensions.contains(extension_of(file));
  };
  if (is_source(target)) return KernelFile{target, ""};
  const std::size_t colon = target.rfind(':');
  if (colon == std::string::npos || !is_source(target.substr(0, colon))) return std::nullopt;
  return KernelFile{target.substr(0, colon), target.substr(colon + 1)};
}

}  // namespace

std::optional<KernelFile> parse_kernel_file(const std::string& target) {
  return parse_file(target, {".cpp", ".cc", ".cxx", ".asc"});
}

std::optional<KernelFile> parse_python_file(const std::string& target) {
  return parse_file(target, {".py"});
}

fs::path compile_kernel(const fs::path& source) {
  open_file(source);
  const std::vector<std::string> command =
      compile_command(fs::canonical(fs::absolute(source).parent_path()) / source.filename());
  return build_once(fmt::to_string(fmt::join(command, "\n")), [&](const fs::path& output) {
    const fs::path rule = output.parent_path() / "kernel.d";
    std::vector<std::string> words = command;
    words.insert(words.end(), {"-MD", "-MT", "kernel", "-MF", rule, "-o", output});
    const ProgramResult compiler = run_program(words);
    InterruptGuard::check();
    if (!compiler.succeeded) {
      throw RequestError(fmt::format("cannot compile '{}':\n{}", source.string(), compiler.output));
    }
    fmt::print(stderr, "{}", compiler.output);
    return prerequisites(rule);
  });
}

Kernel load_kernel(const KernelFile& file, const fs::path& shared_object) {
  const std::vector<Kernel>& kernels = kernels_in(file, shared_object);
  if (kernels.size() == 1 && file.kernel.empty()) return kernels.front();
  std::vector<std::string> names;
  for (const Kernel& kernel : kernels) {
    if (kernel.name == (file.kernel.empty() ? file.source.stem().string() : file.kernel))
      return kernel;
    names.push_back(kernel.name);
  }
  const std::string source = file.source;
  if (names.empty()) {
    throw RequestError(fmt::format(
        "'{}' defines no kernel; define one with TIKSIM_KERNEL(name, tik) {{ ... }}", source));
  }
  if (file.kernel.empty()) {
    throw RequestError(fmt::format("'{0}' defines the kernels {1}; choose one, as in {0}:{2}",
                                   source, fmt::join(names, ", "), names.front()));
  }
  throw RequestError(
      fmt::format("{}: {}", source, unknown_name_message("kernel", file.kernel, names)));
}

}  // namespace tiksim
