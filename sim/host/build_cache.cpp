#include "host/build_cache.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <sstream>

#include "host/installation.hpp"
#include "tiksim/error.hpp"
#include "tiksim/files.hpp"
#include "tiksim/interrupt.hpp"
#include "tiksim/kernel_file.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace fs = std::filesystem;
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Named after the present text of the listed files, so an edit to any of them misses the cache.
fs::path shared_object_for(const fs::path& list, const std::string& files) {
  std::string hashes;
  for (const std::string& file : split(files, '\n')) {
    hashes += fingerprint(read_text(file, kMaxSourceBytes));
  }
  return list.parent_path() / fmt::format("{}-{}.so", list.stem().string(), fingerprint(hashes));
}

/// A crash or a full disk can leave a part of a file, and loading that would look like a crash of
/// the kernel's. So each object has its size written beside it.
fs::path size_file_of(fs::path shared_object) { return shared_object.replace_extension(".size"); }

std::optional<fs::path> cached(const fs::path& list) {
  try {
    fs::path shared_object = shared_object_for(list, read_text(list, kMaxSourceBytes));
    std::error_code ignored;
    if (read_text(size_file_of(shared_object), kMaxSourceBytes) ==
        std::to_string(fs::file_size(shared_object, ignored)))
      return shared_object;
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

}  // namespace

fs::path cache_folder() {
  for (const auto& [variable, below] :
       {std::pair{"TIKSIM_CACHE", "."}, {"XDG_CACHE_HOME", "tiksim"}, {"HOME", ".cache/tiksim"}}) {
    const fs::path base = environment(variable);
    if (!base.empty()) return fs::absolute(base / below).lexically_normal();
  }
  throw RequestError("there is no home folder to keep a cache in; set TIKSIM_CACHE to a folder");
}

std::vector<std::string> words_of_variable(const char* name) {
  std::istringstream in(environment(name));
  return {std::istream_iterator<std::string>(in), {}};
}

std::vector<std::string> prerequisites(const fs::path& rule_file) {
  const std::string text = read_text(rule_file, kMaxSourceBytes);
  const std::string_view rule = text;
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
  return split(lines.substr(0, lines.find_last_not_of('\n') + 1), '\n');
}

fs::path build_once(const std::string& settings, const Build& build) {
  // The user's flags may hold relative paths.
  const fs::path base = environment("TIKSIM_CXXFLAGS").empty() ? "" : fs::current_path();
  const fs::path list = cache_folder() / "kernels-1" /
                        (fingerprint(fmt::format("{} {}", base.string(), settings)) + ".files");
  if (const auto shared_object = cached(list)) return *shared_object;

  const InterruptGuard guard;
  const ScratchFolder scratch(list.parent_path());
  const fs::path built = scratch.path() / "kernel.so";
  while (true) {
    write_file(built, {});  // Its time is the file system's own.
    const auto start = fs::last_write_time(built);
    const std::string files = fmt::to_string(fmt::join(build(built), "\n"));
    fs::path shared_object = shared_object_for(list, files);
    if (any_edited_since(files, start)) continue;  // The object may be of the older text.
    write_file(size_file_of(shared_object), {std::to_string(fs::file_size(built))});
    fs::rename(built, shared_object);
    write_file(list, {files});
    return shared_object;
  }
}

void* open_shared_object(const fs::path& shared_object, const std::string& source) {
  // The kernel takes its symbols from the library, even in a program that loaded that privately.
  dlopen(library_file().c_str(), RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
  void* handle = dlopen(shared_object.c_str(), RTLD_NOW);
  if (handle != nullptr) return handle;
  std::string cause = demangled_symbol(dlerror());
  if (cause.starts_with(shared_object.string())) cause.erase(0, cause.find(": ") + 2);
  throw RequestError(fmt::format("cannot load '{}': {}", source, cause));
}

}  // namespace tiksim
