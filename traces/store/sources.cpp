#include "store/sources.hpp"

#include "tiksim/error.hpp"
#include "tiksim/files.hpp"

namespace tiksim::trace {
namespace {

constexpr Index kMaxSourceBytes = Index{4} << 20;

constexpr std::pair<std::string_view, const char*> kLibrarySources[] = {
#include "library_sources.inc"
};

}  // namespace

std::string source_of(const std::string& file) {
  for (const auto& [name, text] : kLibrarySources) {
    // A compiler cache may name it from the build folder.
    if (file == name || (file.starts_with("../") && file.ends_with(name))) return text;
  }
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return {};
  try {
    std::string text = read_text(file, kMaxSourceBytes);
    std::erase(text, '\r');
    return text;
  } catch (const RequestError&) {
    return {};  // The trace is of use without it.
  }
}

std::vector<SourceLine> frames_of(const Location& location) {
  std::vector<SourceLine> frames{{location.file, location.line}};
  frames.insert(frames.end(), location.calls.begin(), location.calls.end());
  return frames;
}

}  // namespace tiksim::trace
