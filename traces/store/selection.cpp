#include "tiksim/trace/selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "tiksim/error.hpp"
#include "tiksim/text.hpp"

namespace tiksim::trace {

Time Time::parse(std::string_view text) {
  std::string number = lower_case(text);
  std::erase_if(number, [](char letter) { return letter == ',' || letter == ' '; });
  const bool in_us = number.ends_with("us");
  // In a time, a comma may be meant as a decimal point.
  const bool ambiguous = in_us && text.find(',') != std::string_view::npos;
  const auto amount = parse_number<double>(number.substr(0, number.size() - (in_us ? 2 : 0)));
  if (ambiguous || !amount || !(*amount >= 0) || (!in_us && *amount != std::floor(*amount))) {
    throw RequestError(
        fmt::format("'{}' is neither a cycle, such as 12000, nor a time, such as 6.5us", text));
  }
  return {*amount, in_us};
}

Index Time::cycle(double clock_mhz) const {
  return std::llround(std::min(in_us ? amount * clock_mhz : amount, 0x1p62));
}

Window Window::parse(std::string_view text) {
  const std::vector<std::string> ends = split(text, ':');
  if (ends.size() != 2) {
    throw RequestError(
        fmt::format("a window is FROM:TO, such as 4000:9000, 2us:5us or 2us:, not '{}'", text));
  }
  Window window;
  if (!ends[0].empty()) window.from = Time::parse(ends[0]);
  if (!ends[1].empty()) window.to = Time::parse(ends[1]);
  return window;
}

CycleRange Window::cycles(double clock_mhz) const {
  const CycleRange range{from ? from->cycle(clock_mhz) : 0, to ? to->cycle(clock_mhz) : kLastCycle};
  if (range.last < range.first) {
    throw RequestError(fmt::format("the window ends at cycle {}, before it begins at {}",
                                   with_commas(range.last), with_commas(range.first)));
  }
  return range;
}

CoreSet CoreSet::parse(std::string_view text) {
  CoreSet set;
  set.text_ = text;
  for (std::string item : split(lower_case(text), ',')) {
    std::erase(item, ' ');
    Range& range = set.ranges_.emplace_back();
    for (const CoreKind kind : {CoreKind::unified, CoreKind::cube, CoreKind::vector}) {
      if (range.kind || !item.starts_with(name_of(kind))) continue;
      range.kind = kind;
      item.erase(0, name_of(kind).size());
    }
    if (range.kind && item.empty()) continue;
    const std::vector<std::string> ends = split(item, '-');
    const auto first = parse_number<int>(ends.front());
    const auto last = parse_number<int>(ends.back());
    if (ends.size() > 2 || !first || !last || *last < *first) {
      throw RequestError(
          fmt::format("'{}' is no list of cores, such as 0-3, vector or cube0,vector0-1", text));
    }
    range = {range.kind, *first, *last};
  }
  return set;
}

bool CoreSet::contains(CoreId core) const {
  return ranges_.empty() || std::ranges::any_of(ranges_, [&](const Range& range) {
           return range.kind.value_or(core.kind) == core.kind && core.index >= range.first &&
                  core.index <= range.last;
         });
}

void CoreSet::require_any(const std::vector<CoreId>& cores) const {
  if (cores.empty() || std::ranges::any_of(cores, [&](CoreId core) { return contains(core); })) {
    return;
  }
  std::map<CoreKind, std::vector<int>> numbers;
  for (const CoreId core : cores) numbers[core.kind].push_back(core.index);
  std::vector<std::string> ranges;
  for (const auto& [kind, all] : numbers) {
    const auto [low, high] = std::ranges::minmax(all);
    ranges.push_back(
        fmt::format("{}{}{}", name_of(kind), low, low == high ? "" : fmt::format("-{}", high)));
  }
  throw RequestError(fmt::format("'{}' names no core of this run, which has {}", text_,
                                 fmt::join(ranges, " and ")));
}

LinePattern LinePattern::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const auto line = parse_number<int>(text.substr(colon + 1));
  if (!line || *line < 1) {
    throw RequestError(fmt::format("'{}' is no line, such as 17 or kernel.cpp:17", text));
  }
  std::string_view file = colon == std::string_view::npos ? "" : text.substr(0, colon);
  if (file.starts_with("./")) file.remove_prefix(2);
  return {std::string(file), *line};
}

bool LinePattern::matches(const Location& location) const {
  if (file.empty()) return location.line == line;
  const auto is_it = [&](const SourceLine& each) {
    return each.line == line && (each.file == file || each.file.ends_with('/' + file));
  };
  return is_it({location.file, location.line}) || std::ranges::any_of(location.calls, is_it);
}

Pipe parse_pipe(std::string_view text) {
  std::vector<std::string> keys;
  for (const Pipe pipe : kPipes) {
    if (keys.emplace_back(key_of(pipe)) == lower_case(text)) return pipe;
  }
  throw RequestError(unknown_name_message("pipe", text, keys));
}

}  // namespace tiksim::trace
