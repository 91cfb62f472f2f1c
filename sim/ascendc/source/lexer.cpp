#include "ascendc/source/lexer.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace tiksim::ascendc {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_in_word(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || letter == '$' || byte >= 0x80;
}

/// The length up to and with `end`, or all of `text`.
std::size_t through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

/// A literal that is not closed ends with its line.
std::size_t quoted_length(std::string_view text) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != text[0] && text[at] != '\n')
    at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

std::size_t token_length(std::string_view text) {
  if (text[0] == '"' || text[0] == '\'') return quoted_length(text);
  if (!is_in_word(text[0])) return 1;
  std::size_t end = 1;
  while (end < text.size() && (is_in_word(text[end]) || (is_digit(text[0]) && text[end] == '\'')))
    ++end;
  if (text.substr(end - 1, 2) != "R\"" || end > 3) return end;

  const std::string_view delimiter = text.substr(end + 1, text.find('(', end) - end - 1);
  return through(text, ')' + std::string(delimiter) + '"', end);
}

bool opens(const Token& token) { return token == "(" || token == "[" || token == "{"; }

/// Calls `visit` with each place outside all brackets, until it returns true.
template <class Visit>
std::size_t walk_outside(Tokens tokens, const Visit& visit) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (visit(at)) return at;
    if (opens(tokens[at])) at = closing(tokens, at);
    // A `<` that is never closed is an operator.
    if (at < tokens.size() && tokens[at] == "<" && closing(tokens, at) < tokens.size())
      at = closing(tokens, at);
  }
  return tokens.size();
}

}  // namespace

bool Token::is_name() const {
  return is_in_word(text[0]) && !is_digit(text[0]) && !text.ends_with('"');
}

std::vector<Token> lex(std::string_view text) {
  std::vector<Token> tokens;
  std::string_view file = "\"\"";
  unsigned line = 1;
  bool is_users = true;
  bool line_starts = true;
  while (!text.empty()) {
    std::size_t length = 1;
    if (line_starts && text.starts_with("# ") && text.size() > 2 && is_digit(text[2])) {
      // A line marker: # LINE "FILE" FLAGS, where the flag 3 means a system header.
      length = through(text, "\n", 0);
      const std::string_view marker = text.substr(0, length);
      std::from_chars(marker.data() + 2, marker.data() + length, line);
      --line;
      const std::string_view rest = marker.substr(std::min(marker.find('"'), length - 1));
      file = rest.substr(0, quoted_length(rest));
      is_users = rest.find('3', file.size()) == std::string_view::npos &&
                 file.find("/include/tiksim/") == std::string_view::npos;
    } else if (!is_users || text.starts_with("//") || (line_starts && text[0] == '#')) {
      length = through(text, "\n", 0);
    } else if (text.starts_with("/*")) {
      length = through(text, "*/", 2);
    } else if (std::isspace(static_cast<unsigned char>(text[0])) == 0) {
      length = token_length(text);
      tokens.push_back({text.substr(0, length), file, line});
    }
    line += std::ranges::count(text.substr(0, length), '\n');
    line_starts = text[length - 1] == '\n';
    text.remove_prefix(length);
  }
  return tokens;
}

std::size_t closing(Tokens tokens, std::size_t open) {
  const bool angle = tokens[open] == "<";
  int depth = 0;
  int angles = 0;
  for (std::size_t at = open; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    depth += opens(token) ? 1 : token == ")" || token == "]" || token == "}" ? -1 : 0;
    if (depth != 0 && (!angle || depth > 0)) continue;
    if (!angle) return at;
    if (depth < 0 || token == ";") break;
    angles += token == "<" ? 1 : token == ">" && tokens[at - 1] != "-" ? -1 : 0;
    if (angles == 0) return at;
  }
  return tokens.size();
}

std::size_t find_outside(Tokens tokens, std::string_view text) {
  return walk_outside(tokens, [&](std::size_t at) { return tokens[at] == text; });
}

std::vector<Tokens> split_at_commas(Tokens tokens) {
  std::vector<Tokens> parts;
  while (!tokens.empty()) {
    const std::size_t comma = find_outside(tokens, ",");
    parts.push_back(tokens.first(comma));
    tokens = tokens.subspan(std::min(comma + 1, tokens.size()));
  }
  return parts;
}

const Token* last_name(Tokens tokens) {
  const Token* name = nullptr;
  walk_outside(tokens, [&](std::size_t at) {
    if (tokens[at].is_name()) name = &tokens[at];
    return false;
  });
  return name;
}

}  // namespace tiksim::ascendc
