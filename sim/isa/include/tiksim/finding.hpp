#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tiksim/isa/units.hpp"

namespace tiksim {

/// What is wrong with a kernel.
enum class Kind : std::uint8_t {
  race,
  deadlock,
  flag_overflow,
  flag_leak,
  capacity,
  out_of_bounds,
  misaligned,
  field_range,
  unsupported,
  overlap,
  uninitialized,
  unwritten_output,
  layout,
  numeric,
  crash,
  timeout,
};

inline constexpr std::size_t kKindCount = static_cast<std::size_t>(Kind::timeout) + 1;

enum class Severity : std::uint8_t { error, warning };

constexpr Severity severity_of(Kind kind) {
  return kind == Kind::layout || kind == Kind::numeric ? Severity::warning : Severity::error;
}

std::string_view name_of(Kind kind);
std::string_view name_of(Severity severity);

/// Throws RequestError for a name that is not a kind.
Kind parse_kind(std::string_view name);

struct SourceLine {
  std::string file;
  int line = 0;

  auto operator<=>(const SourceLine&) const = default;
};

/// A place in a kernel. `file` and `line` are the kernel's own.
struct Location {
  std::string file;
  int line = 0;
  std::vector<SourceLine> calls = {};  ///< Onward through helpers, down to the DSL call.
  std::string label = {};              ///< Its part in the finding, such as "writes t".
  std::optional<CoreId> core = {};
  std::optional<Pipe> pipe = {};
  std::optional<Index> block = {};
  std::optional<Index> execution = {};  ///< Which run of this line in the block, from 0.
};

struct Finding {
  Kind kind = Kind::crash;
  std::string message;  ///< May hold further lines, such as a table.
  std::vector<Location> locations = {};
  Index count = 1;  ///< Repeats from the same lines are folded into one finding.
  /// Its kind is an error elsewhere, but this kernel may well be right on a board.
  bool only_warns = false;

  Severity severity() const { return only_warns ? Severity::warning : severity_of(kind); }
};

}  // namespace tiksim
