// A source as tokens, each of which can be replaced while the text between them stays.
#pragma once

#include <algorithm>

#include "ascendc/source/lexer.hpp"

namespace tiksim::ascendc {

class Rewriter {
 public:
  explicit Rewriter(std::string_view text) : tokens(lex(text)), text_(text) {
    rewritten.reserve(tokens.size());
    for (const Token& token : tokens) rewritten.emplace_back(token.text);
  }

  bool matches(std::size_t at, std::initializer_list<std::string_view> words) const {
    return at + words.size() <= tokens.size() &&
           std::ranges::equal(range(at, at + words.size()), words, {}, &Token::text);
  }
  Tokens range(std::size_t from, std::size_t to) const {
    return Tokens(tokens).subspan(from, to - from);
  }
  std::size_t place_of(const Token& token) const { return &token - tokens.data(); }
  void erase(std::size_t from, std::size_t last) {
    for (std::size_t at = from; at <= last && at < tokens.size(); ++at) rewritten[at].clear();
  }

  /// The tokens as they now stand, on one line.
  std::string text_of(Tokens part) const {
    std::string text;
    for (const Token& token : part) {
      const std::size_t at = place_of(token);
      if (!text.empty() && tokens[at - 1].text.end() != token.text.begin()) text += ' ';
      text += rewritten[at];
    }
    return text;
  }

  std::string whole_text() const {
    std::string text;
    std::size_t copied = 0;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const std::size_t start = tokens[at].text.begin() - text_.begin();
      text.append(text_.substr(copied, start - copied)).append(rewritten[at]);
      copied = start + tokens[at].text.size();
    }
    return text.append(text_.substr(copied));
  }

  const std::vector<Token> tokens;
  std::vector<std::string> rewritten;  ///< For each token.

 private:
  std::string_view text_;
};

/// The initialiser of a `Call` for the line of a token.
inline std::string call_at(const Token& token, std::string_view name) {
  return '{' + std::string(token.file) + ", " + std::to_string(token.line) + ", \"" +
         std::string(name) + "\"}";
}

}  // namespace tiksim::ascendc
