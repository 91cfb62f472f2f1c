#include "host/compiler_errors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "tiksim/text.hpp"

namespace tiksim {
namespace {

constexpr std::size_t kMaxErrors = 6;
constexpr std::size_t kLongestError = 300;

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The `index`th name in quotes.
std::string quoted(const std::string& message, std::size_t index) {
  const std::vector<std::string> parts = split(message, '\'');
  return 2 * index + 1 < parts.size() ? parts[2 * index + 1] : "";
}

/// Empty unless `message` says that something is missing.
std::string what_is_missing(const std::string& message) {
  const std::string first = quoted(message, 0);
  if (has(message, "No such file or directory")) {
    return fmt::format(
        "the header {} is not found. If it is yours, add its folder with -I; if it is the "
        "vendor's, tiksim does not provide it",
        message.substr(0, message.find(':')));
  }
  const auto lacks = [](const std::string& name) { return "tiksim does not provide " + name; };
  const std::string second = quoted(message, 1);
  if (has(message, "has no member named") && has(first, "AscendC::"))
    return lacks(first.substr(first.find("AscendC::")) +
                 "::" + quoted(message, has(message, "{aka") ? 2 : 1));
  if (second.starts_with("AscendC") &&
      (has(message, "is not a member of") || has(message, "in namespace")))
    return lacks(second + "::" + first);
  if (has(message, "has not been declared") && first.starts_with("AscendC::")) return lacks(first);
  if (has(message, "no matching function") && (has(first, "AscendC::")))
    return lacks("this form of " + first.substr(0, first.find('(')));
  if (has(message, "was not declared") || has(message, "has not been declared") ||
      has(message, "does not name a")) {
    return fmt::format("{} is not declared. If it is the vendor's, tiksim does not provide it",
                       first);
  }
  return {};
}

}  // namespace

std::string digest_errors(const std::string& output) {
  if (has(output, "ld returned")) return output;  // The linker's causes are on other lines.
  std::string text = output;
  for (const std::string_view quote : {"‘", "’"}) {
    for (std::size_t at = 0; (at = text.find(quote, at)) != std::string::npos;)
      text.replace(at, quote.size(), "'");
  }
  std::vector<std::string> missing;
  std::vector<std::string> others;
  std::set<std::string> seen;
  std::string asked_from;  // The user's line behind an error in one of our templates.
  for (const std::string& line : split(text, '\n')) {
    std::string place = line.substr(0, line.find(": "));
    if (has(line, "required from") && !has(place, "/include/") && asked_from.empty())
      asked_from = place;
    const std::size_t error = line.find("error: ");
    if (error == std::string::npos) continue;
    if (has(place, "/include/") && !asked_from.empty()) place = asked_from;
    asked_from.clear();
    if (std::ranges::count(place, ':') == 2)
      place.erase(place.rfind(':'));  // The pass moves columns.

    const std::string message = line.substr(error + std::string_view("error: ").size());
    const std::string lack = what_is_missing(message);
    // One cause gives many errors: on its own line, and wherever the same name is used.
    if (!seen.insert(place).second || !seen.insert(lack.empty() ? message : lack).second) continue;
    const bool certain = lack.starts_with("tiksim");
    (certain ? missing : others)
        .push_back(
            fmt::format("{}: {}", place, lack.empty() ? message.substr(0, kLongestError) : lack));
  }
  std::vector<std::string>& errors = missing.empty() ? others : missing;
  if (errors.empty()) return output;
  errors.resize(std::min(errors.size(), kMaxErrors));
  return fmt::to_string(fmt::join(errors, "\n"));
}

}  // namespace tiksim
