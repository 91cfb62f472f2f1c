// Pieces of terminal output.
#pragma once

#include <charconv>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tiksim/memory/index.hpp"

namespace tiksim {

/// Colours text, or by default leaves it plain.
struct Palette {
  bool enabled = false;

  /// Enabled on a terminal, unless NO_COLOR is set.
  static Palette of(std::FILE* stream);

  std::string good(std::string_view text) const { return paint("1;32", text); }
  std::string bad(std::string_view text) const { return paint("1;31", text); }
  std::string warning(std::string_view text) const { return paint("1;33", text); }
  std::string strong(std::string_view text) const { return paint("1", text); }
  std::string faint(std::string_view text) const { return paint("2", text); }
  std::string paint(std::string_view code, std::string_view text) const;
};

using TableRows = std::vector<std::vector<std::string>>;

/// Rows in columns. `alignment` has an 'l' or an 'r' for each column; the rest go left.
std::string table(const TableRows& rows, std::string_view alignment = {},
                  std::string_view indent = "  ");

/// A gauge, `width` characters long, filled to `fraction`.
std::string bar(double fraction, int width);

/// `items` joined by `separator` into lines of at most 100 characters, the first after `lead`.
std::string wrapped(std::string_view lead, const std::vector<std::string>& items,
                    std::string_view separator);

/// Every line of `text` after `indent`, and ended by a newline.
std::string indented(std::string_view text, std::string_view indent);

std::vector<std::string> split(std::string_view text, char separator);

std::string lower_case(std::string_view text);

/// Empty unless all of `text` is one number that T can hold.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

/// "1 point", "1,200 points"
std::string counted(Index count, std::string_view noun);

/// "+12.5%"
std::string percent_change(double from, double to);

/// Safe inside an element or a quoted attribute of HTML and XML, whatever bytes `text` holds.
std::string escape_markup(std::string_view text);

/// One word for a POSIX shell.
std::string shell_word(std::string_view text);

}  // namespace tiksim
