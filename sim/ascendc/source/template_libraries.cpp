#include "ascendc/source/template_libraries.hpp"

#include <filesystem>
#include <optional>

namespace tiksim::ascendc {
namespace {

/// The brace that opens the body of the function whose declaration holds `at`, if it has a body
/// that runs as a plain call.
std::optional<std::size_t> body_of(Tokens tokens, std::size_t at) {
  while (at > 0 && tokens[at - 1] != ";" && tokens[at - 1] != "{" && tokens[at - 1] != "}") --at;
  bool initialises_members = false;
  for (; at < tokens.size() && tokens[at] != ";"; ++at) {
    const Token& token = tokens[at];
    if (token == "constexpr" || token == "__global__") break;
    const bool follows_bracket = at > 0 && (tokens[at - 1] == ")" || tokens[at - 1] == "}");
    initialises_members = initialises_members || (token == ":" && follows_bracket);
    if (token == "{" && (follows_bracket || !initialises_members)) return at;
    if (token == "(" || token == "{") at = closing(tokens, at);
  }
  return std::nullopt;
}

}  // namespace

bool lies_under(std::string_view file, const std::vector<std::string>& folders) {
  const std::string path = std::filesystem::path(file).lexically_normal();
  return std::ranges::any_of(folders,
                             [&](const std::string& folder) { return path.starts_with(folder); });
}

void mark_library_functions(Rewriter& source, const std::vector<std::string>& folders) {
  for (const Token& token : source.tokens) {
    if (token != "__aicore__" || token.file.empty() || !lies_under(token.file.substr(1), folders))
      continue;
    if (const std::optional<std::size_t> body = body_of(source.tokens, source.place_of(token))) {
      source.rewritten[*body] =
          "{ const ::tiksim::ascendc::InTemplateLibrary tiksim_in(__builtin_return_address(0));";
    }
  }
}

}  // namespace tiksim::ascendc
