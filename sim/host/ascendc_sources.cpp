#include "host/ascendc_sources.hpp"

#include <algorithm>

#include "ascendc/source/lexer.hpp"
#include "host/build_cache.hpp"
#include "tiksim/files.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace {

constexpr std::string_view kLaunchHeader = "aclrtlaunch_";

/// Empty unless `line` is an `#include`.
std::string included_by(std::string line) {
  std::erase_if(line, [](char letter) { return letter == ' ' || letter == '\t'; });
  constexpr std::string_view kDirective = "#include";
  if (!line.starts_with(kDirective) || line.size() <= kDirective.size()) return {};
  const std::size_t start = kDirective.size() + 1;
  return line.substr(start, line.find_first_of("\">", start) - start);
}

void survey_file(const std::filesystem::path& file,
                 const std::vector<std::filesystem::path>& include,
                 std::set<std::filesystem::path>& seen, SourceSurvey& found) {
  std::string text = read_text(file, kMaxSourceBytes);
  if (!seen.insert(std::filesystem::canonical(file)).second) return;

  for (const std::string& line : split(text, '\n')) {
    const std::string header = included_by(line);
    if (header.empty()) continue;
    found.has_device_code |= header == "kernel_operator.h" || header == "tikicpulib.h";
    found.uses_runtime |= header.starts_with("acl/acl");
    if (header.starts_with(kLaunchHeader))
      found.launch_headers.insert(
          std::filesystem::path(header).stem().string().substr(kLaunchHeader.size()));

    std::vector<std::filesystem::path> folders = include;
    folders.insert(folders.begin(), file.parent_path());
    std::error_code ignored;
    const auto folder = std::ranges::find_if(
        folders, [&](const auto& each) { return is_regular_file(each / header, ignored); });
    if (folder != folders.end()) {
      survey_file(*folder / header, include, seen, found);
    } else {
      found.missing_headers.insert(header);
    }
  }

  std::ranges::replace(text, '#', ' ');  // The words of directives count too.
  for (const ascendc::Token& token : ascendc::lex(text)) {
    found.has_device_code |= token == "__global__" || token == "__aicore__";
    found.launches_by_name |=
        token == "ACLRT_LAUNCH_KERNEL" || token.text.starts_with(kLaunchHeader);
    found.asks_core_kind |= token == "g_coreType" ||
                            (token.text.starts_with("__DAV_") &&
                             (token.text.ends_with("_CUBE__") || token.text.ends_with("_VEC__")));
  }
}

}  // namespace

SourceSurvey survey(const std::filesystem::path& source,
                    const std::vector<std::filesystem::path>& include) {
  SourceSurvey found{.has_device_code = extension_of(source) == ".asc", .launch_headers = {}};
  std::set<std::filesystem::path> seen;
  survey_file(source, include, seen, found);
  return found;
}

}  // namespace tiksim
