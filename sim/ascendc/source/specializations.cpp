#include "ascendc/source/specializations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

/// A class may be specialized there in part, so its template gets one more parameter to leave open.
void make_partial(Rewriter& source, Tokens primary, std::size_t header, std::size_t close) {
  source.rewritten[source.place_of(primary.back()) + 1] = ", class = void>";
  source.rewritten[header + 2] = "class TiksimAny>";
  source.rewritten[close] = ", TiksimAny>";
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
    const bool is_class = source.matches(end + 1, {"struct"}) || source.matches(end + 1, {"class"});
    const auto [name, after] = is_class && end + 2 < tokens.size()
                                   ? std::pair{tokens[end + 2].text, end + 3}
                                   : function_declared_at(source, end + 1);
    if (name.empty()) continue;
    auto& templates = scopes.back().templates;
    if (end > at + 2) {
      if (!is_class || !source.matches(after, {"<"})) templates[name] = source.range(at + 2, end);
    } else if (!source.matches(after, {"<"})) {
      source.erase(at, end);  // With its arguments deduced, a plain overload does the same.
    } else if (const std::size_t close = closing(tokens, after);
               templates.contains(name) && close < tokens.size()) {
      if (is_class) {
        make_partial(source, templates[name], at, close);
        continue;
      }
      const std::string header =
          header_for(source, templates[name], split_at_commas(source.range(after + 1, close)));
      source.erase(at, end);
      source.erase(after, close);
      source.rewritten[at] = header;
    }
  }
}

void keep_aggregates(Rewriter& source) {
  const Tokens tokens = source.tokens;
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    if (tokens[at] != "struct" || tokens[at + 2] != "{") continue;
    const std::string_view name = tokens[at + 1].text;
    const std::size_t end = closing(tokens, at + 2);
    std::vector<std::size_t> constructors;
    for (std::size_t member = at + 3; member < end; ++member) {
      if (source.matches(member, {name, "("}) && tokens[member - 1] != "~")
        constructors.push_back(member);
      if (tokens[member] == "{") member = closing(tokens, member);
    }
    if (constructors.size() != 1 ||
        !source.matches(constructors[0], {name, "(", ")", "=", "default", ";"}))
      continue;
    std::size_t first = constructors[0];
    while (std::string_view(";{}:").find(tokens[first - 1].text) == std::string_view::npos) --first;
    source.erase(first, constructors[0] + 5);
  }
}

}  // namespace tiksim::ascendc
