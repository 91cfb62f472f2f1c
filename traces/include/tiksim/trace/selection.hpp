// Ways to name a part of a run. The parsers throw RequestError.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "tiksim/finding.hpp"

namespace tiksim::trace {

inline constexpr Index kLastCycle = std::numeric_limits<Index>::max();

/// "12000" is a cycle, and "6.5us" a time.
struct Time {
  double amount = 0;
  bool in_us = false;

  static Time parse(std::string_view text);
  Index cycle(double clock_mhz) const;
};

/// Both ends belong to it.
struct CycleRange {
  Index first = 0;
  Index last = kLastCycle;

  bool meets(Index begin, Index end) const { return begin <= last && end >= first; }
  bool operator==(const CycleRange&) const = default;
};

/// "FROM:TO", either of which may be left out.
struct Window {
  std::optional<Time> from = {};
  std::optional<Time> to = {};

  static Window parse(std::string_view text);
  CycleRange cycles(double clock_mhz) const;
};

/// "0-3", "cube0,vector0-1" or "vector". A bare number takes cores of every kind. By default, all.
class CoreSet {
 public:
  static CoreSet parse(std::string_view text);

  bool contains(CoreId core) const;
  /// Throws RequestError unless it holds one of `cores`, or there are none.
  void require_any(const std::vector<CoreId>& cores) const;

 private:
  struct Range {
    std::optional<CoreKind> kind;
    int first = 0;
    int last = std::numeric_limits<int>::max();
  };

  std::string text_;
  std::vector<Range> ranges_;
};

/// "17" is a line of the kernel itself. "copy.cpp:40" is that line anywhere on a call path.
struct LinePattern {
  std::string file;
  int line = 0;

  static LinePattern parse(std::string_view text);
  bool matches(const Location& location) const;
};

/// The instructions that meet every condition given.
struct Filter {
  CoreSet cores = {};
  Window window = {};
  std::vector<Pipe> pipes = {};
  std::optional<LinePattern> line = {};
  std::string tensor = {};
};

/// "mte2", in any letter case.
Pipe parse_pipe(std::string_view text);

}  // namespace tiksim::trace
