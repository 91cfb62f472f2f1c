// Just enough of C++'s tokens to find Ascend C's additions to it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tiksim::ascendc {

/// Each mark of punctuation is a token of its own, so `<<<` and `<< <` read alike.
struct Token {
  std::string_view text;
  std::string_view file;  ///< As a string literal, from the preprocessor's last line marker.
  unsigned line = 0;

  bool is_name() const;
  bool operator==(std::string_view other) const { return text == other; }
};

using Tokens = std::span<const Token>;

/// Leaves out comments and directives, and what line markers place in the system's headers or in
/// tiksim's. The tokens point into `text`.
std::vector<Token> lex(std::string_view text);

/// The place of the bracket that closes the one at `open`; or the number of tokens.
std::size_t closing(Tokens tokens, std::size_t open);

/// The first place of `text` outside all brackets; or the number of tokens. Angle brackets count.
std::size_t find_outside(Tokens tokens, std::string_view text);

/// The parts between such commas.
std::vector<Tokens> split_at_commas(Tokens tokens);

/// The last name outside all brackets, or null.
const Token* last_name(Tokens tokens);

}  // namespace tiksim::ascendc
