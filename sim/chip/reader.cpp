#include "chip/reader.hpp"

#include <fmt/format.h>

#include <cmath>

#include "tiksim/error.hpp"

namespace tiksim::chip {

template <class T>
const T* Reader::find(const std::string& key, std::string_view expected) {
  known_.insert(key);
  const auto found = settings_.find(key);
  if (found == settings_.end()) return nullptr;
  const T* value = std::get_if<T>(&found->second.value);
  if (value == nullptr) reject(key, fmt::format("must be {}", expected));
  return value;
}

double Reader::number(const std::string& key, std::string_view unit, Range range) {
  const auto* value = find<double>(key, fmt::format("a number, in {}", unit));
  if (value == nullptr) {
    missing_.push_back(key);
    return range.min;
  }
  if (std::isnan(*value) || *value < range.min || *value > range.max) {
    reject(key, fmt::format("is {}, but must be {} to {} {}", *value, range.min, range.max, unit));
  }
  const Setting& setting = settings_.at(key);
  figures_.push_back({key, *value, std::string(unit), setting.basis, setting.source});
  return *value;
}

Index Reader::whole(const std::string& key, std::string_view unit, Range range) {
  const double value = number(key, unit, range);
  if (value != std::floor(value))
    reject(key, fmt::format("is {}, but must be a whole number", value));
  return static_cast<Index>(value);
}

bool Reader::flag(const std::string& key) {
  const auto* value = find<bool>(key, "true or false");
  return value != nullptr && *value;
}

std::string Reader::text(const std::string& key) {
  const auto* value = find<std::string>(key, "a string");
  return value != nullptr ? *value : "";
}

Words Reader::words(const std::string& key) {
  const auto* value = find<Words>(key, "a list of strings");
  return value != nullptr ? *value : Words{};
}

void Reader::reject(const std::string& key, const std::string& problem) const {
  const auto found = settings_.find(key);
  throw RequestError(fmt::format(
      "{}: {} {}", found != settings_.end() ? found->second.place : file_, key, problem));
}

std::vector<ChipFigure> Reader::finish() {
  for (const auto& [key, setting] : settings_) {
    if (known_.contains(key)) continue;
    // There are hundreds of keys, so offer those of the same table, or else the tables.
    const auto head = [](const std::string& dotted) { return dotted.substr(0, dotted.find('.')); };
    Words siblings;
    std::set<std::string> heads;
    for (const std::string& known : known_) {
      heads.insert(head(known));
      if (head(known) == head(key)) siblings.push_back(known);
    }
    const std::string message =
        siblings.empty() ? unknown_name_message("chip key", head(key), {heads.begin(), heads.end()})
                         : unknown_name_message("chip key", key, siblings);
    throw RequestError(fmt::format("{}: {}", setting.place, message));
  }
  if (!missing_.empty()) {
    throw RequestError(fmt::format(
        R"({}: {} figures are missing, such as {}. Give them, or start from a built-in chip with extends = "{}")",
        file_, missing_.size(), missing_.front(), kDefaultChip));
  }
  return std::move(figures_);
}

}  // namespace tiksim::chip
