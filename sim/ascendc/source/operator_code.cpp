#include "ascendc/source/operator_code.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tiksim::ascendc {
namespace {

constexpr int kDeepestTiling = 4;

/// A field that the token pass has misread must not break the build, so each use is a question.
std::string listing(const Declarations& declarations, const std::string& path,
                    std::string_view type, int depth) {
  std::string code;
  for (const auto& field : declarations.fields_of(type)) {
    const std::string member = path + std::string(field.name);
    code += fmt::format(
        "if constexpr (requires {{ tiksim_bind(\"\", tiksim_data.{0}); }}) tiksim_bind(\"{0}\", "
        "tiksim_data.{0}); ",
        member);
    if (depth < kDeepestTiling) code += listing(declarations, member + '.', field.type, depth + 1);
  }
  return code;
}

}  // namespace

void rewrite_operator_host(Rewriter& source, const Declarations& declarations) {
  const std::vector<Token>& tokens = source.tokens;
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    if (tokens[at] == "return") {
      std::size_t name = at + 1;
      while (source.matches(name, {":"}) || source.matches(name, {"ge"})) ++name;
      if (source.matches(name, {"GRAPH_FAILED", ";"}) ||
          source.matches(name, {"GRAPH_PARAM_INVALID", ";"}))
        source.rewritten[at] +=
            fmt::format(" ::tiksim::ascendc::note_failure({}),", call_at(tokens[at], ""));
    } else if (source.matches(at, {"GetTilingData", "<"}) &&
               (tokens[at - 1] == ">" || tokens[at - 1] == "template")) {
      const std::size_t close = closing(tokens, at + 1);
      if (!source.matches(close, {">", "(", ")"})) continue;
      const Token* type = last_name(source.range(at + 2, close));
      if (type == nullptr) continue;
      source.rewritten[close + 1] += fmt::format("[](auto& tiksim_bind, auto& tiksim_data) {{ {}}}",
                                                 listing(declarations, "", type->text, 0));
    }
  }
}

bool is_number(const Token& token, std::uint64_t number) {
  const std::string text(token.text);
  return std::isdigit(static_cast<unsigned char>(text[0])) != 0 &&
         std::strtoull(text.c_str(), nullptr, 0) == number;
}

std::vector<Tokens> keep_branches_of(std::uint64_t key, Tokens body, Rewriter& source) {
  const std::vector<Token>& tokens = source.tokens;
  const std::size_t end = source.place_of(body.back());
  std::vector<Tokens> kept;
  std::size_t start = source.place_of(body.front());
  for (std::size_t at = start; at + 12 < end; ++at) {
    // TILING_KEY_IS(N) has become (KEY == (N)).
    if (!source.matches(at, {"if", "(", "(", fmt::format("{}uLL", key), "=", "=", "("}) ||
        !source.matches(at + 8, {")", ")", ")", "{"}) || tokens[at + 7].is_name() ||
        is_number(tokens[at + 7], key))
      continue;
    const std::size_t close = std::min(closing(tokens, at + 11), end);
    source.erase(at + 12, close - 1);
    kept.push_back(source.range(start, at + 12));
    start = at = close;
  }
  kept.push_back(source.range(start, end));
  return kept;
}

std::string arguments_from_key(Tokens parameters) {
  std::vector<std::string> arguments;
  for (const Tokens parameter : split_at_commas(parameters)) {
    const std::string value = fmt::format(
        "::tiksim::ascendc::unpack_key(tiksim_template_parameters, tiksim_tiling_key, {})",
        arguments.size());
    const bool is_type =
        !parameter.empty() && (parameter[0] == "typename" || parameter[0] == "class");
    arguments.push_back(is_type ? fmt::format("::tiksim::ascendc::numbered::Type<{}>::type", value)
                                : fmt::format("::tiksim::ascendc::TemplateArgument{{{}}}", value));
  }
  return fmt::format("<{}>", fmt::join(arguments, ", "));
}

}  // namespace tiksim::ascendc
