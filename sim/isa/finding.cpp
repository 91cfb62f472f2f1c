#include "tiksim/finding.hpp"

#include <algorithm>

#include "tiksim/error.hpp"

namespace tiksim {
namespace {

constexpr EnumArray<Kind, std::string_view, kKindCount> kKindNames{
    {"race", "deadlock", "flag_overflow", "flag_leak", "capacity", "out_of_bounds", "misaligned",
     "field_range", "unsupported", "overlap", "uninitialized", "unwritten_output", "layout",
     "numeric", "crash", "timeout"}};

}  // namespace

std::string_view name_of(Kind kind) { return kKindNames[kind]; }

std::string_view name_of(Severity severity) {
  return severity == Severity::error ? "error" : "warning";
}

Kind parse_kind(std::string_view name) {
  const auto& names = kKindNames.slots;
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw RequestError(unknown_name_message("kind of finding", name, {names.begin(), names.end()}));
  }
  return static_cast<Kind>(found - names.begin());
}

}  // namespace tiksim
