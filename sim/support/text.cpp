#include "tiksim/text.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace tiksim {
namespace {

constexpr std::size_t kLineWidth = 100;

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

/// In characters, without colour codes.
std::size_t printed_width(std::string_view text) {
  std::size_t width = 0;
  bool in_code = false;
  for (const char byte : text) {
    in_code = in_code || byte == '\033';
    if (!in_code && !continues_character(byte)) ++width;
    in_code = in_code && byte != 'm';
  }
  return width;
}

/// The bytes of the printable UTF-8 character that starts `text`, or 0 if there is none.
std::size_t character_bytes(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' || lead == '\n' || lead == '\t' ? 1 : 0;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  const bool whole = lead >= 0xC2 && lead <= 0xF4 && text.size() >= length &&
                     std::ranges::all_of(text.substr(1, length - 1), continues_character);
  return whole ? length : 0;
}

}  // namespace

Palette Palette::of(std::FILE* stream) {
  return {isatty(fileno(stream)) == 1 && std::getenv("NO_COLOR") == nullptr};
}

std::string Palette::paint(std::string_view code, std::string_view text) const {
  return enabled ? fmt::format("\033[{}m{}\033[0m", code, text) : std::string(text);
}

std::string table(const TableRows& rows, std::string_view alignment, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], printed_width(row[i]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - printed_width(row[i]), ' ');
      const bool right = i < alignment.size() && alignment[i] == 'r';
      line += (right ? padding + row[i] : row[i] + padding) + "  ";
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string bar(double fraction, int width) {
  const auto filled = fraction > 0 ? std::max(1L, std::lround(std::min(fraction, 1.0) * width)) : 0;
  std::string text;
  for (int i = 0; i < width; ++i) text += i < filled ? "█" : "·";
  return text;
}

std::string wrapped(std::string_view lead, const std::vector<std::string>& items,
                    std::string_view separator) {
  std::string text;
  std::string line(lead);
  for (const std::string& item : items) {
    if (&item != &items.front()) {
      line += separator;
      if (printed_width(line) + printed_width(item) >= kLineWidth) {
        text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
        line.assign(printed_width(lead), ' ');
      }
    }
    line += item;
  }
  return text + line + '\n';
}

std::string indented(std::string_view text, std::string_view indent) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::string result;
  for (const std::string& line : split(text, '\n')) {
    result += fmt::format("{}{}\n", line.empty() ? "" : indent, line);
  }
  return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

std::string lower_case(std::string_view text) {
  std::string lower;
  for (const unsigned char letter : text) lower += static_cast<char>(std::tolower(letter));
  return lower;
}

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string percent_change(double from, double to) {
  if (from == 0) return to == 0 ? "+0.0%" : "new";
  const double percent = 100 * (to - from) / from;
  return fmt::format("{:+.{}f}%", percent, percent != 0 && std::abs(percent) < 0.1 ? 3 : 1);
}

std::string escape_markup(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t length = character_bytes(text);
    if (length == 0) {
      safe += '?';
    } else if (std::string_view("&<>\"'").find(text[0]) != std::string_view::npos) {
      safe += fmt::format("&#{};", static_cast<int>(text[0]));
    } else {
      safe += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

std::string shell_word(std::string_view text) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=.,:/").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return word + "'";
}

}  // namespace tiksim
