#include <fmt/format.h>

#include <algorithm>

#include "tiksim/sweep.hpp"

namespace tiksim {
namespace {

std::vector<std::string> items_of(std::string_view list) {
  std::vector<std::string> items(1);
  bool in_brackets = false;
  for (const char letter : list) {
    in_brackets = letter == '[' || (in_brackets && letter != ']');
    if (letter == ',' && !in_brackets) {
      items.emplace_back();
    } else if (letter != ' ' || !items.back().empty()) {
      items.back() += letter;
    }
  }
  return items;
}

void append_range(Index first, std::string_view item, std::vector<std::string>& values) {
  const std::vector<std::string> parts = split(item.substr(item.find("..") + 2), ':');
  const std::string step_text = parts.size() > 1 ? parts[1] : "1";
  const bool multiplies = step_text.starts_with('x');
  const auto last = parse_number<Index>(parts[0]);
  const Index step = parse_number<Index>(step_text.substr(multiplies ? 1 : 0)).value_or(0);
  if (parts.size() > 2 || !last || *last < first || step < 1 ||
      (multiplies && (step < 2 || first < 1))) {
    throw RequestError(fmt::format(
        "'{}' is not a rising range of integers. Accepted: 1..4, 64..256:64, 16..256:x2", item));
  }
  for (Index value = first; value <= *last && std::ssize(values) <= kMaxSweepPoints;) {
    values.push_back(std::to_string(value));
    if (multiplies ? __builtin_mul_overflow(value, step, &value)
                   : __builtin_add_overflow(value, step, &value)) {
      return;
    }
  }
}

}  // namespace

std::vector<std::string> parse_values(std::string_view list) {
  std::vector<std::string> values;
  for (const std::string& item : items_of(list)) {
    if (item.empty()) throw RequestError(fmt::format("the list '{}' has an empty item", list));
    const std::size_t dots = item.find("..");
    const auto first = parse_number<Index>(item.substr(0, dots));
    if (first && dots != std::string::npos) {
      append_range(*first, item, values);
    } else {
      values.push_back(item);
    }
  }
  if (std::ssize(values) > kMaxSweepPoints) {
    throw RequestError(fmt::format("'{}' has more values than the limit of {} points", list,
                                   with_commas(kMaxSweepPoints)));
  }
  std::set<std::string> seen;
  std::erase_if(values, [&](const std::string& value) { return !seen.insert(value).second; });
  return values;
}

void Axis::apply(const std::string& value, Scenario& scenario) const {
  if (of == Of::chip) {
    scenario.chip = value;
  } else if (of == Of::figure) {
    scenario.overrides[name] = value;
  } else if (of == Of::tensor) {
    scenario.program.tensors[name] = value;
  } else {
    scenario.params[name] = value;
  }
}

void Sweep::vary(Axis axis) {
  std::erase_if(axes,
                [&](const Axis& other) { return other.of == axis.of && other.name == axis.name; });
  axes.push_back(std::move(axis));
}

Shard parse_shard(std::string_view text) {
  const std::vector<std::string> parts = split(text, '/');
  const Shard shard{parse_number<Index>(parts.front()).value_or(-1),
                    parse_number<Index>(parts.back()).value_or(0)};
  if (parts.size() != 2 || shard.count < 1 || shard.index < 0 || shard.index > shard.count) {
    throw RequestError(fmt::format(
        "'{}' is not a shard. Accepted: I/N with I from 1 to N, or from 0 to N-1", text));
  }
  return shard;
}

}  // namespace tiksim
