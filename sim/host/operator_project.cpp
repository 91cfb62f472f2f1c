#include "host/operator_project.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ascendc/source/lexer.hpp"
#include "host/build_cache.hpp"
#include "tiksim/error.hpp"
#include "tiksim/files.hpp"
#include "tiksim/kernel_file.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace fs = std::filesystem;
namespace {

/// These hold the framework's side, tests, and code for other chips.
bool is_left_out(const fs::path& folder) {
  const std::string name = folder.filename();
  return name == "op_api" || name == "test" || name == "tests" || name == "build" ||
         (name.starts_with("arch") && name != "arch22" && name != "arch32");
}

std::vector<fs::path> files_under(const fs::path& folder,
                                  std::initializer_list<std::string_view> extensions) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (fs::recursive_directory_iterator each(folder, absent); each != fs::end(each); ++each) {
    if (each->is_directory() && is_left_out(*each)) each.disable_recursion_pending();
    if (each->is_regular_file() && std::ranges::count(extensions, extension_of(*each)) > 0)
      files.push_back(*each);
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> sources_under(const fs::path& folder) {
  return files_under(folder, {".cpp", ".cc", ".asc"});
}

/// The name in each `keyword(NAME`, or with `before_bracket` that in each `keyword ... NAME(`.
std::vector<std::string> names_after(std::string_view keyword, const fs::path& file,
                                     bool before_bracket) {
  const std::string text = read_text(file, kMaxSourceBytes);
  const std::vector<ascendc::Token> tokens = ascendc::lex(text);
  std::vector<std::string> names;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != keyword) continue;
    while (at + 2 < tokens.size() && (tokens[at + 1] != "(" || tokens[at].text.starts_with("__")))
      ++at;
    if (at + 2 < tokens.size()) names.emplace_back(tokens[before_bracket ? at : at + 2].text);
  }
  return names;
}

/// The same for AddCustom and add_custom.
std::string letters_of(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase(letters, '_');
  return letters;
}

/// Code for the framework's calls, and prototypes for its graphs, may lie beside the tiling.
bool is_for_the_framework(const fs::path& source) {
  const std::string text = read_text(source, kMaxSourceBytes);
  return source.filename().string().starts_with("aclnn_") ||
         text.find("opdev/") != std::string::npos ||
         text.find("aclnn_kernels/") != std::string::npos;
}

std::optional<bool> auto_sync_in_cmake(const fs::path& file) {
  std::optional<bool> found;
  if (!fs::is_regular_file(file)) return found;
  for (const std::string& line : split(read_text(file, kMaxSourceBytes), '\n')) {
    std::string code = lower_case(line.substr(0, line.find('#')));
    std::erase_if(code, [](char letter) { return std::strchr(" \t\"=_-", letter) != nullptr; });
    if (code.find("autosyncoff") != std::string::npos ||
        code.find("autosyncfalse") != std::string::npos)
      found = false;
    if (code.find("autosyncon") != std::string::npos ||
        code.find("autosynctrue") != std::string::npos)
      found = true;
  }
  return found;
}

/// The vendor's repositories keep one list of settings for all their operators.
std::optional<bool> auto_sync_in_list(const fs::path& file, const std::string& type) {
  if (!fs::is_regular_file(file)) return std::nullopt;
  for (const auto& entry :
       nlohmann::json::parse(read_text(file, kMaxSourceBytes), nullptr, false)) {
    if (entry.contains("name") && entry["name"] == type && entry.contains("auto_sync") &&
        entry["auto_sync"].is_boolean() && entry.dump().find("ascend910b") != std::string::npos)
      return entry["auto_sync"].get<bool>();
  }
  return std::nullopt;
}

}  // namespace

bool is_operator_project(const std::string& target) {
  std::error_code ignored;
  return !target.empty() && fs::is_directory(fs::path(target) / "op_host", ignored);
}

std::vector<fs::path> files_of_project(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const char* side : {"op_host", "op_kernel"})
    std::ranges::move(files_under(folder / side, {".cpp", ".cc", ".asc", ".h", ".hpp"}),
                      back_inserter(files));
  return files;
}

OperatorProject::OperatorProject(const fs::path& folder, AscendSources given)
    : folder_(folder), given_(std::move(given)) {
  std::map<std::string, fs::path> definitions;
  for (const fs::path& source : sources_under(folder / "op_host")) {
    for (const std::string& type : names_after("OP_ADD", source, false))
      definitions.try_emplace(type, source);
  }
  std::vector<std::string> types;
  for (const auto& [type, source] : definitions) {
    types.push_back(type);
    if (given_.entry.empty() ? definitions.size() == 1
                             : letters_of(type) == letters_of(given_.entry)) {
      type_ = type;
      definition_ = source;
    }
  }
  if (types.empty())
    throw RequestError(fmt::format("no source under '{}' defines an operator with OP_ADD",
                                   (folder / "op_host").string()));
  if (type_.empty() && given_.entry.empty()) {
    throw RequestError(fmt::format("'{}' holds the operators {}; choose one, as in --entry {}",
                                   folder.string(), fmt::join(types, ", "), types.front()));
  }
  if (type_.empty()) throw RequestError(unknown_name_message("operator", given_.entry, types));
  for (const auto& [type, source] : definitions) {
    if (source != definition_) other_definitions_.push_back(source);
  }
  for (const fs::path& own : {folder / "op_host", folder / "op_kernel", folder})
    given_.include.push_back(own);
}

AscendSources OperatorProject::host_sources() const {
  AscendSources sources{given_.files, given_.include, given_.define};
  sources.is_operators_host = true;
  // Where each operator has a folder of its own, the others' files are not needed.
  const fs::path own = other_definitions_.empty() ? folder_ / "op_host" : definition_.parent_path();
  for (const fs::path& source : sources_under(own)) {
    if (source == definition_ ||
        (std::ranges::count(other_definitions_, source) == 0 && !is_for_the_framework(source)))
      sources.files.push_back(source);
  }
  return sources;
}

AscendSources OperatorProject::kernel_sources(const ascendc::KernelSettings& settings) const {
  const std::string wanted_entry = letters_of(settings.entry.empty() ? type_ : settings.entry);
  const std::string wanted_file = letters_of(settings.file.empty() ? type_ : settings.file);
  AscendSources sources{{}, given_.include, given_.define, "", settings.preamble, settings.key};
  sources.define.insert(sources.define.end(), {"HAVE_WORKSPACE", "HAVE_TILING"});

  // The vendor's build goes by names alone. Here an entry of another name will do, if it is the
  // best. A file that is named after this architecture goes before the general one.
  int best = 0;
  for (const fs::path& source : sources_under(folder_ / "op_kernel")) {
    for (const std::string& entry : names_after("__global__", source, true)) {
      const std::string file = letters_of(source.stem().string());
      const int fit = (letters_of(entry) == wanted_entry ? 2 : 0) + (file == wanted_file ? 3 : 0) +
                      (file == wanted_file + "arch22" || file == wanted_file + "arch32" ? 4 : 0) +
                      (other_definitions_.empty() ? 1 : 0);
      if (fit <= best) continue;
      best = fit;
      sources.files = {source};
      sources.entry = entry;
    }
  }
  if (best == 0)
    throw RequestError(fmt::format("no source under '{}' has a __global__ function for {}",
                                   (folder_ / "op_kernel").string(), type_));
  return sources;
}

std::optional<bool> OperatorProject::auto_sync() const {
  for (const fs::path& folder : {folder_ / "op_kernel", folder_ / "op_host", folder_}) {
    if (const auto found = auto_sync_in_cmake(folder / "CMakeLists.txt")) return found;
  }
  for (fs::path folder = fs::canonical(folder_); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (const auto found =
            auto_sync_in_list(folder / "scripts/kernel/binary_config/ascendc_config.json", type_))
      return found;
  }
  return std::nullopt;
}

}  // namespace tiksim
