#include "ascendc/source/variables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "ascendc/source/lexer.hpp"

namespace tiksim::ascendc {
namespace {

bool ends_statement(const Token& token) { return token == ";" || token == "{" || token == "}"; }

const Token* variable_of(Tokens statement, std::string_view call) {
  if (call != "LocalTensor") {
    const auto name = std::ranges::find(statement, call, &Token::text);
    if (statement.end() - name < 3) return nullptr;
    return last_name(split_at_commas({name + 2, statement.end()}).front());
  }
  const std::size_t end = std::min(find_outside(statement, "="), find_outside(statement, "("));
  const Token* name = last_name(statement.first(end));
  // Not the constructor or a call that makes a tensor and passes it straight on.
  const bool declares = name != nullptr && (name != statement.data() ||
                                            (end < statement.size() && statement[end] == "="));
  return declares && *name != call && *name != "Alloc" ? name : nullptr;
}

}  // namespace

std::string variable_in(std::string_view source, unsigned line, std::string_view call) {
  const std::vector<Token> tokens = lex(source);
  auto start = std::ranges::lower_bound(tokens, line, {}, &Token::line);
  while (start != tokens.begin() && !ends_statement(*std::prev(start))) --start;
  while (start != tokens.end() && start->line <= line) {
    const auto end = std::find_if(start, tokens.end(), ends_statement);
    if (const Token* name = variable_of({start, end}, call)) return std::string(name->text);
    start = end == tokens.end() ? end : end + 1;
  }
  return fmt::format("the buffer of line {}", line);
}

std::string variable_in_file(const char* file, unsigned line, std::string_view call) {
  std::ostringstream source;
  source << std::ifstream(file).rdbuf();
  return variable_in(source.view(), line, call);
}

}  // namespace tiksim::ascendc
