#include "ascendc/source/specializations.hpp"

#include <fmt/format.h>

#include <map>

namespace tiksim::ascendc {
namespace {

/// The name of the function whose declaration goes on at `at`, and the place after that name.
std::pair<std::string_view, std::size_t> function_declared_at(const Rewriter& source,
                                                              std::size_t at) {
  const Tokens tokens = source.tokens;
  for (; at + 1 < tokens.size() && tokens[at] != ";" && tokens[at] != "{" && tokens[at] != "=";
       ++at) {
    if (source.matches(at, {"operator", "(", ")"})) return {"()", at + 3};
    const std::size_t after = tokens[at + 1] == "<" ? closing(tokens, at + 1) + 1 : at + 1;
    if (!tokens[at].is_name() || !source.matches(after, {"("})) continue;
    if (!tokens[at].text.starts_with("__")) return {tokens[at].text, at + 1};
    at = closing(tokens, after);
  }
  return {"", 0};
}

/// The template header that makes an overload of the primary template for these arguments alone.
std::string header_for(const Rewriter& source, Tokens primary,
                       const std::vector<Tokens>& arguments) {
  std::vector<std::string> parameters;
  std::vector<std::string> conditions{"true"};
  for (const Tokens parameter : split_at_commas(primary)) {
    const std::size_t index = parameters.size();
    const Token* name = last_name(parameter.first(find_outside(parameter, "=")));
    parameters.push_back(source.text_of(parameter));
    if (name == nullptr || index >= arguments.size()) continue;
    const std::string argument = source.text_of(arguments[index]);
    const bool is_type = parameter[0] == "class" || parameter[0] == "typename";
    conditions.push_back(is_type ? fmt::format("__is_same({}, {})", name->text, argument)
                                 : fmt::format("{} == ({})", name->text, argument));
    // A type that the specialization spells out in its parameters can no longer be deduced.
    if (is_type && find_outside(parameter, "=") == parameter.size())
      parameters.back() += " = " + argument;
  }
  return fmt::format("template <{}> requires ({})", fmt::join(parameters, ", "),
                     fmt::join(conditions, " && "));
}

bool opens_a_namespace(Tokens tokens, std::size_t brace) {
  while (brace > 0 && (tokens[brace - 1].is_name() || tokens[brace - 1] == ":" ||
                       tokens[brace - 1].text.starts_with('"'))) {
    --brace;
    if (tokens[brace] == "namespace" || tokens[brace] == "extern") return true;
  }
  return false;
}

}  // namespace

void rewrite_member_specializations(Rewriter& source) {
  struct Scope {
    bool is_namespace;
    std::map<std::string_view, Tokens> templates = {};  // Their parameters, by name.
  };
  const Tokens tokens = source.tokens;
  std::vector<Scope> scopes{{true}};
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] == "{") scopes.push_back({opens_a_namespace(tokens, at)});
    if (tokens[at] == "}" && scopes.size() > 1) scopes.pop_back();
    if (scopes.back().is_namespace || !source.matches(at, {"template", "<"})) continue;
    const std::size_t end = closing(tokens, at + 1);
    const auto [name, after] = function_declared_at(source, end + 1);
    if (name.empty()) continue;
    auto& templates = scopes.back().templates;
    if (end > at + 2) {
      templates[name] = source.range(at + 2, end);
    } else if (!source.matches(after, {"<"})) {
      source.erase(at, end);  // With its arguments deduced, a plain overload does the same.
    } else if (const std::size_t close = closing(tokens, after);
               templates.contains(name) && close < tokens.size()) {
      const std::string header =
          header_for(source, templates[name], split_at_commas(source.range(after + 1, close)));
      source.erase(at, end);
      source.erase(after, close);
      source.rewritten[at] = header;
    }
  }
}

}  // namespace tiksim::ascendc
