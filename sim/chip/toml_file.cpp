// Reads chip files. A figure is a number, or `{ value = 192, documented = "where from" }`.
#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>

#include "chip/settings.hpp"
#include "tiksim/error.hpp"

namespace tiksim::chip {
namespace {

constexpr double kFormatVersion = 1;

Setting read_value(const toml::node& node, const std::string& key, Setting setting) {
  if (node.is_boolean()) {
    setting.value = node.value_or(false);
  } else if (node.is_integer()) {
    setting.value = static_cast<double>(node.as_integer()->get());
  } else if (node.is_floating_point()) {
    setting.value = node.as_floating_point()->get();
  } else if (node.is_string()) {
    setting.value = node.as_string()->get();
  } else if (const toml::array* list = node.as_array();
             list != nullptr && (list->empty() || list->is_homogeneous<std::string>())) {
    Words words;
    for (const toml::node& word : *list) words.push_back(word.as_string()->get());
    setting.value = words;
  } else {
    throw RequestError(fmt::format(
        "{}: {} must be a number, true, false, a string or a list of strings", setting.place, key));
  }
  return setting;
}

Setting read_figure(const toml::table& figure, const std::string& key, Setting setting) {
  const Words bases{"documented", "measured", "fitted", "assumed"};
  for (const auto& [basis, source] : figure) {
    if (basis == "value") continue;
    if (std::ranges::find(bases, basis.str()) == bases.end()) {
      throw RequestError(fmt::format("{}: {}: {}", setting.place, key,
                                     unknown_name_message("basis", basis.str(), bases)));
    }
    if (figure.size() > 2 || !source.is_string()) {
      throw RequestError(fmt::format(R"({}: write {} as {{ value = 1, {} = "its source" }})",
                                     setting.place, key, basis.str()));
    }
    setting.basis = basis.str();
    setting.source = source.as_string()->get();
  }
  return read_value(*figure.get("value"), key, std::move(setting));
}

void flatten(const toml::table& table, const std::string& prefix, const std::string& file,
             Settings& settings) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    const Setting blank{{}, "assumed", file, fmt::format("{}:{}", file, node.source().begin.line)};
    const toml::table* inner = node.as_table();
    if (inner == nullptr) {
      settings[key] = read_value(node, key, blank);
    } else if (inner->contains("value")) {
      settings[key] = read_figure(*inner, key, blank);
    } else {
      flatten(*inner, key + ".", file, settings);
    }
  }
}

}  // namespace

Settings parse_toml(std::string_view text, const std::string& file) {
  Settings settings;
  try {
    flatten(toml::parse(text), "", file, settings);
  } catch (const toml::parse_error& error) {
    throw RequestError(
        fmt::format("{}:{}: {}", file, error.source().begin.line, error.description()));
  }
  if (const auto version = settings.extract("format_version")) {
    const double* number = std::get_if<double>(&version.mapped().value);
    if (number == nullptr || *number != kFormatVersion) {
      throw RequestError(fmt::format("{}: this tiksim reads only chip files of format_version {}",
                                     version.mapped().place, kFormatVersion));
    }
  }
  return settings;
}

Setting parse_override(const std::string& text) {
  Setting setting{text, "overridden", "--set", "--set"};
  try {
    return read_value(*toml::parse("value = " + text).get("value"), text, setting);
  } catch (const toml::parse_error&) {
    return setting;
  }
}

}  // namespace tiksim::chip
