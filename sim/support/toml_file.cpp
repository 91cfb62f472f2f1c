#include "support/toml_file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

#include "tiksim/error.hpp"
#include "tiksim/files.hpp"

namespace tiksim {
namespace {

constexpr int kMaxTomlDepth = 8;
constexpr Index kMaxDotsInLine = 256;

RequestError error_at(const std::filesystem::path& file, Index line, std::string_view message) {
  return RequestError{fmt::format("{}:{}: {}", file.string(), line, message)};
}

template <class T>
const T* held(const TomlEntry& entry) {
  return std::get_if<T>(std::get_if<ParamValue>(&entry.value));
}

RequestError must_be(const TomlEntry& entry, std::string_view wanted) {
  const auto* given = std::get_if<ParamValue>(&entry.value);
  return RequestError{fmt::format("'{}' must be {}, not {}", entry.key, wanted,
                                  given != nullptr ? toml_value(*given) : "a list of strings")};
}

template <class T>
std::vector<T> elements_of(const toml::array& array) {
  std::vector<T> elements;
  for (const toml::node& node : array) elements.push_back(*node.value_exact<T>());
  return elements;
}

std::optional<decltype(TomlEntry::value)> value_of(const toml::node& node) {
  if (const auto flag = node.value_exact<bool>()) return ParamValue(*flag);
  if (const auto integer = node.value_exact<Index>()) return ParamValue(*integer);
  if (const auto real = node.value_exact<double>()) return ParamValue(*real);
  if (const auto text = node.value_exact<std::string>()) return ParamValue(*text);
  if (const toml::array* array = node.as_array()) {
    if (array->empty() || array->is_homogeneous<Index>()) return elements_of<Index>(*array);
    if (array->is_homogeneous<std::string>()) return elements_of<std::string>(*array);
  }
  return std::nullopt;
}

void flatten(const std::filesystem::path& file, const toml::table& table,
             std::vector<std::string> path, std::vector<TomlEntry>& entries) {
  path.emplace_back();
  for (const auto& [name, node] : table) {
    path.back() = name.str();
    const Index line = node.source().begin.line;
    if (node.is_table()) {
      if (path.size() == kMaxTomlDepth) {
        throw error_at(file, line, fmt::format("tables nest deeper than {}", kMaxTomlDepth));
      }
      flatten(file, *node.as_table(), path, entries);
      continue;
    }
    auto value = value_of(node);
    if (!value) {
      throw error_at(file, line,
                     fmt::format("'{}' must be a number, a string, true or false, or a list of "
                                 "integers or of strings",
                                 path.back()));
    }
    const bool nested = path.size() > 1;
    std::string key = path[nested ? 1 : 0];
    for (std::size_t part = 2; part < path.size(); ++part) key += '.' + path[part];
    entries.push_back({nested ? path[0] : "", std::move(key), std::move(*value), line});
  }
}

/// The parser recurses once for each part of a dotted key, without a limit of its own.
void refuse_endless_keys(const std::filesystem::path& file, std::string_view text) {
  Index line = 1;
  Index dots = 0;
  for (const char letter : text) {
    if (letter == '\n') {
      ++line;
      dots = 0;
    } else if (letter == '.' && ++dots > kMaxDotsInLine) {
      throw error_at(file, line, fmt::format("a line may hold {} dots at most", kMaxDotsInLine));
    }
  }
}

}  // namespace

const ParamValue& TomlEntry::param() const {
  if (const auto* param = std::get_if<ParamValue>(&value)) return *param;
  throw must_be(*this, "one value or a list of integers");
}

bool TomlEntry::flag() const {
  if (const auto* flag = held<bool>(*this)) return *flag;
  throw must_be(*this, "true or false");
}

Index TomlEntry::integer(Index min) const {
  const auto* integer = held<Index>(*this);
  if (integer != nullptr && *integer >= min) return *integer;
  throw must_be(*this, fmt::format("an integer of at least {}", min));
}

double TomlEntry::number() const {
  const auto* integer = held<Index>(*this);
  const auto* real = held<double>(*this);
  if (integer != nullptr && *integer >= 0) return static_cast<double>(*integer);
  if (real != nullptr && *real >= 0 && std::isfinite(*real)) return *real;
  throw must_be(*this, "a number of at least 0");
}

const std::string& TomlEntry::text() const {
  if (const auto* text = held<std::string>(*this)) return *text;
  throw must_be(*this, "a string in quotes");
}

std::vector<std::string> TomlEntry::texts() const {
  if (const auto* texts = std::get_if<std::vector<std::string>>(&value)) return *texts;
  if (const auto* text = held<std::string>(*this)) return {*text};
  if (const auto* list = held<std::vector<Index>>(*this); list != nullptr && list->empty())
    return {};
  throw must_be(*this, "a list of strings in quotes");
}

std::vector<TomlEntry> parse_toml(std::string_view text, const std::string& file,
                                  Index newest_version) {
  refuse_endless_keys(file, text);
  toml::table root;
  try {
    root = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw error_at(file, error.source().begin.line,
                   fmt::format("this is not TOML in UTF-8: {}", error.description()));
  }

  if (const toml::node* version = root.get("format_version")) {
    const Index number = version->value<Index>().value_or(0);
    if (number < 1 || number > newest_version) {
      throw error_at(file, version->source().begin.line,
                     fmt::format("this tiksim reads format_version {}; a higher one needs a newer "
                                 "tiksim",
                                 newest_version));
    }
    root.erase("format_version");
  }
  std::vector<TomlEntry> entries;
  flatten(file, root, {}, entries);
  std::ranges::stable_sort(entries, {}, &TomlEntry::line);
  return entries;
}

std::vector<TomlEntry> read_toml(const std::filesystem::path& file, Index newest_version) {
  return parse_toml(read_text(file, kMaxTomlBytes), file, newest_version);
}

std::string toml_key(std::string_view key) {
  const auto bare = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !key.empty() && std::ranges::all_of(key, bare) ? std::string(key)
                                                        : toml_value(std::string(key));
}

std::string toml_value(const ParamValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    std::string quoted = "\"";
    for (const char letter : *text) {
      const auto code = static_cast<unsigned char>(letter);
      if (letter == '"' || letter == '\\') quoted += '\\';
      quoted += std::iscntrl(code) != 0 ? fmt::format("\\u{:04x}", code) : std::string(1, letter);
    }
    return quoted + '"';
  }
  if (const auto* real = std::get_if<double>(&value)) {
    const std::string digits = fmt::format("{}", *real);
    return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
  }
  if (const auto* list = std::get_if<Shape>(&value)) return to_string(*list);
  return to_string(value);
}

}  // namespace tiksim
