#include "tiksim/kernel_file.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <memory>
#include <sstream>

#include "host/installation.hpp"
#include "support/program.hpp"
#include "tiksim/error.hpp"
#include "tiksim/files.hpp"
#include "tiksim/interrupt.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace fs = std::filesystem;
namespace {

constexpr Index kMaxSourceBytes = Index{64} << 20;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void append_words(const std::string& text, std::vector<std::string>& words) {
  std::istringstream in(text);
  for (std::string word; in >> word;) words.push_back(word);
}

std::vector<std::string> compile_command(const fs::path& source) {
  std::vector<std::string> words;
  append_words(environment("CXX"), words);
  if (words.empty()) words.emplace_back("c++");
  // A kernel spends its time in the library, so -O1 is enough. -g1 places a crash on its line.
  append_words("-std=c++20 -O1 -g1 -fPIC -shared -ffp-contract=off -Werror=return-type", words);
  for (const fs::path& folder : header_folders()) words.push_back("-I" + folder.string());
  words.insert(words.end(), {"-x", "c++", source, "-x", "none"});
  append_words(environment("TIKSIM_CXXFLAGS"), words);
  return words;
}

/// The prerequisites of the one rule that the compiler's -MD wrote, a line each.
std::string prerequisites(std::string_view rule) {
  std::string lines;
  for (std::size_t at = rule.find(':') + 1; at < rule.size(); ++at) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      lines += rule[++at];
    } else if (pair != "\\\n" && rule[at] != ' ' && rule[at] != '\n') {
      lines += rule[at];
    } else if (!lines.empty() && lines.back() != '\n') {
      lines += '\n';
    }
  }
  return lines.substr(0, lines.find_last_not_of('\n') + 1);
}

/// Named after the present text of the listed files, so an edit to any of them misses the cache.
fs::path shared_object_for(const fs::path& list, const std::string& files) {
  std::string hashes;
  for (const std::string& file : split(files, '\n')) {
    hashes += fingerprint(read_text(file, kMaxSourceBytes));
  }
  return list.parent_path() / fmt::format("{}-{}.so", list.stem().string(), fingerprint(hashes));
}

std::optional<fs::path> cached(const fs::path& list) {
  try {
    fs::path shared_object = shared_object_for(list, read_text(list, kMaxSourceBytes));
    if (fs::exists(shared_object)) return shared_object;
  } catch (const RequestError&) {
    return std::nullopt;  // Never compiled, or a header has gone since.
  }
  return std::nullopt;
}

bool any_edited_since(const std::string& files, fs::file_time_type start) {
  const auto now = fs::file_time_type::clock::now();
  return std::ranges::any_of(split(files, '\n'), [&](const std::string& file) {
    const auto edited = fs::last_write_time(file);
    return edited > start && edited <= now;
  });
}

std::string demangled_symbol(const std::string& message) {
  const std::size_t start = message.rfind(" _Z");
  if (start == std::string::npos) return message;
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(&message[start + 1], nullptr, nullptr, nullptr), &std::free);
  return name ? message.substr(0, start + 1) + name.get() : message;
}

/// The kernels that the shared object defines. They are kept apart from the library's own.
const std::vector<Kernel>& kernels_in(const KernelFile& file, const fs::path& shared_object) {
  static std::map<fs::path, std::vector<Kernel>> loaded;
  if (const auto found = loaded.find(shared_object); found != loaded.end()) return found->second;

  std::vector<Kernel>& registry = registered_kernels();
  const auto before = std::ssize(registry);
  // The kernel takes its symbols from the library, even in a program that loaded that privately.
  dlopen(library_file().c_str(), RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
  if (dlopen(shared_object.c_str(), RTLD_NOW) == nullptr) {
    throw RequestError(
        fmt::format("cannot load '{}': {}", file.source.string(), demangled_symbol(dlerror())));
  }
  std::vector<Kernel>& kernels = loaded[shared_object];
  kernels.assign(registry.begin() + before, registry.end());
  registry.resize(before);
  return kernels;
}

}  // namespace

std::optional<KernelFile> parse_kernel_file(const std::string& target) {
  const auto is_source = [](const std::string& file) {
    const std::string extension = extension_of(file);
    return extension == ".cpp" || extension == ".cc" || extension == ".cxx";
  };
  if (is_source(target)) return KernelFile{target, ""};
  const std::size_t colon = target.rfind(':');
  if (colon == std::string::npos || !is_source(target.substr(0, colon))) return std::nullopt;
  return KernelFile{target.substr(0, colon), target.substr(colon + 1)};
}

fs::path cache_folder() {
  for (const auto& [variable, below] :
       {std::pair{"TIKSIM_CACHE", "."}, {"XDG_CACHE_HOME", "tiksim"}, {"HOME", ".cache/tiksim"}}) {
    const fs::path base = environment(variable);
    if (!base.empty()) return fs::absolute(base / below).lexically_normal();
  }
  throw RequestError("there is no home folder to keep a cache in; set TIKSIM_CACHE to a folder");
}

fs::path compile_kernel(const fs::path& source) {
  open_file(source);
  const fs::path file = fs::canonical(fs::absolute(source).parent_path()) / source.filename();
  std::vector<std::string> command = compile_command(file);
  // The user's flags may hold relative paths.
  const fs::path base = environment("TIKSIM_CXXFLAGS").empty() ? "" : fs::current_path();
  const std::string key =
      fingerprint(fmt::format("{} {}", base.string(), fmt::join(command, "\n")));
  const fs::path list = cache_folder() / "kernels-1" / (key + ".files");
  if (const auto shared_object = cached(list)) return *shared_object;

  const InterruptGuard guard;
  const ScratchFolder scratch(list.parent_path());
  const fs::path built = scratch.path() / "kernel.so";
  const fs::path rule = scratch.path() / "kernel.d";
  command.insert(command.end(), {"-MD", "-MT", "kernel", "-MF", rule, "-o", built});
  while (true) {
    write_file(built, {});  // Its time is the file system's own.
    const auto start = fs::last_write_time(built);
    const ProgramResult compiler = run_program(command);
    InterruptGuard::check();
    if (!compiler.succeeded) {
      throw RequestError(fmt::format("cannot compile '{}':\n{}", source.string(), compiler.output));
    }
    const std::string files = prerequisites(read_text(rule, kMaxSourceBytes));
    fs::path shared_object = shared_object_for(list, files);
    if (any_edited_since(files, start)) continue;  // The object may be of the older text.
    fmt::print(stderr, "{}", compiler.output);
    fs::rename(built, shared_object);
    write_file(list, {files});
    return shared_object;
  }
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
