#include "device/parameters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "tiksim/error.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace {

using Parsed = std::optional<ParamValue>;

std::string_view trimmed(std::string_view text, std::string_view of = " \t\r\n") {
  text.remove_prefix(std::min(text.find_first_not_of(of), text.size()));
  return text.substr(0, text.find_last_not_of(of) + 1);
}

template <class T>
std::optional<T> number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<Index> integer_in(Range range, std::string_view text) {
  std::optional<Index> value = number<Index>(text);
  if (const auto real = number<double>(text); !value && real) {  // 1e6, or 64.0
    if (*real == std::floor(*real) && std::abs(*real) < 0x1p53) value = static_cast<Index>(*real);
  }
  if (!value || *value < range.min || *value > range.max) return std::nullopt;
  return range.multiple_of < 2 || *value % range.multiple_of == 0 ? value : std::nullopt;
}

std::string range_text(Range range) {
  std::string text =
      range.multiple_of > 1 ? fmt::format("a multiple of {}", range.multiple_of) : "an integer";
  if (range.min != Range{}.min) text += fmt::format(" from {}", range.min);
  if (range.max != Range{}.max) {
    text += fmt::format(" {} {}", range.min != Range{}.min ? "to" : "up to", range.max);
  }
  return text;
}

Parameter described(std::string_view name, const ParamValue& fallback, std::string_view help,
                    std::string accepts) {
  return {std::string(name), fallback, fallback, std::string(help), std::move(accepts)};
}

}  // namespace

template <class Parse>
ParamValue Parameters::declare(Parameter parameter, const Parse& parse) {
  if (const auto given = given_.find(parameter.name); given != given_.end()) {
    const std::string text(trimmed(to_string(given->second)));
    const Parsed value = parse(text);
    if (!value) {
      throw RequestError(fmt::format("parameter {} is '{}', but must be {}", parameter.name, text,
                                     parameter.accepts));
    }
    parameter.value = *value;
  }
  // Declared again, it keeps its place. That lets a default depend on parameters further down.
  const auto earlier = std::ranges::find(declared_, parameter.name, &Parameter::name);
  if (earlier == declared_.end()) {
    declared_.push_back(parameter);
  } else {
    parameter.candidates = std::move(earlier->candidates);
    *earlier = parameter;
  }
  return parameter.value;
}

Index Parameters::integer(std::string_view name, Index fallback, std::string_view help,
                          Range range) {
  return std::get<Index>(
      declare(described(name, fallback, help, range_text(range)),
              [&](const std::string& text) -> Parsed { return integer_in(range, text); }));
}

bool Parameters::boolean(std::string_view name, bool fallback, std::string_view help) {
  return std::get<bool>(declare(
      described(name, fallback, help, "true or false"), [](const std::string& text) -> Parsed {
        const std::string word = lower_case(text);
        if (word == "true" || word == "1" || word == "yes" || word == "on") return true;
        if (word == "false" || word == "0" || word == "no" || word == "off") return false;
        return std::nullopt;
      }));
}

double Parameters::real(std::string_view name, double fallback, std::string_view help) {
  return std::get<double>(declare(described(name, fallback, help, "a finite number"),
                                  [](const std::string& text) -> Parsed {
                                    const std::optional<double> value = number<double>(text);
                                    return value && std::isfinite(*value) ? value : std::nullopt;
                                  }));
}

std::string Parameters::choice(std::string_view name, std::string fallback, std::string_view help,
                               const std::vector<std::string>& choices,
                               std::string (*canonical)(const std::string&)) {
  const std::string accepts =
      choices.empty() ? "any text" : fmt::format("one of {}", fmt::join(choices, ", "));
  return std::get<std::string>(declare(
      described(name, std::move(fallback), help, accepts), [&](const std::string& text) -> Parsed {
        if (choices.empty()) return text;
        const std::string word = lower_case(canonical != nullptr ? canonical(text) : text);
        const auto found = std::ranges::find(choices, word, lower_case);
        return found == choices.end() ? std::nullopt : Parsed(*found);
      }));
}

std::vector<Index> Parameters::list(std::string_view name, const std::vector<Index>& fallback,
                                    std::string_view help, Range range) {
  const std::string accepts = fmt::format("a list such as 2,3 or 2x3, each {}", range_text(range));
  return std::get<std::vector<Index>>(
      declare(described(name, fallback, help, accepts), [&](const std::string& text) -> Parsed {
        std::vector<Index> values;
        for (std::string_view rest = trimmed(text, "[]() "); !rest.empty();) {
          const std::size_t end = std::min(rest.find_first_of(",xX"), rest.size());
          const std::optional<Index> value = integer_in(range, rest.substr(0, end));
          if (!value) return std::nullopt;
          values.push_back(*value);
          rest.remove_prefix(std::min(end + 1, rest.size()));
        }
        return values;
      }));
}

std::optional<Index> Parameters::optional(std::string_view name, std::optional<Index> fallback,
                                          std::string_view help, Range range) {
  const ParamValue none = std::string("none");
  const ParamValue value =
      declare(described(name, fallback ? *fallback : none, help, range_text(range) + ", or none"),
              [&](const std::string& text) -> Parsed {
                return lower_case(text) == "none" ? none : Parsed(integer_in(range, text));
              });
  return value == none ? std::nullopt : std::optional(std::get<Index>(value));
}

void Parameters::tunable(std::string_view name, const std::vector<ParamValue>& candidates) {
  const auto parameter = std::ranges::find(declared_, name, &Parameter::name);
  if (parameter == declared_.end()) {
    throw std::invalid_argument(fmt::format("tunable: declare the parameter '{}' first", name));
  }
  parameter->candidates = candidates;
}

}  // namespace tiksim
