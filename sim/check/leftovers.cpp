#include "check/leftovers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tiksim/text.hpp"

namespace tiksim::check {
namespace {

constexpr std::string_view kEndAtomic =
    "Call set_atomic_add(Atomic::off) after the last atomic store";

std::string unit_flag_fix(const FindingLog& log) {
  return fmt::format("Pass {} to the fixpipe too, and drain every tile that the mmad writes",
                     log.words()("UnitFlag::release"));
}

}  // namespace

void Leftovers::pass_on(const BlockState& block, FindingLog& log) {
  Left& left = cores_[block.core];
  if (const auto& store = block.store_in_inherited_mode; store && left.atomic) {
    left.met = true;
    log.add(Kind::flag_leak,
            fmt::format("{} adds to GM and does not store, since an earlier block on {} ended in "
                        "atomic mode. {}",
                        log.call_of(*store), to_string(block.core), log.words()(kEndAtomic)),
            {{*left.atomic, "leaves it on"}, {*store, "is meant to store"}});
  }
  if (block.sets_atomic_mode) left.atomic = block.atomic_left_on_by;

  bool reported = false;
  for (const auto& [tile, first_release, left_set_by] : block.tiles) {
    const auto earlier = left.tiles.extract(tile);
    if (earlier && !std::exchange(reported, true)) {
      left.met = true;
      log.add(
          Kind::flag_leak,
          fmt::format("{} waits for ever at the unit flag of tile {} of L0C, which an earlier "
                      "block on {} left set. {}",
                      log.call_of(first_release), tile, to_string(block.core), unit_flag_fix(log)),
          {{earlier.mapped(), "leaves it set"}, {first_release, "waits here"}});
    }
    if (left_set_by) left.tiles.emplace(tile, *left_set_by);
  }
}

void Leftovers::report_remaining(FindingLog& log) const {
  if (std::ranges::any_of(cores_, [](const auto& entry) { return entry.second.met; })) return;
  for (const auto& [core, left] : cores_) {
    if (left.atomic) {
      log.warn(Kind::flag_leak,
               fmt::format("atomic mode is still on when the kernel ends, so the stores of the "
                           "next kernel on {} may add. {}",
                           to_string(core), log.words()(kEndAtomic)),
               {{*left.atomic, "leaves it on"}});
    }
    if (left.tiles.empty()) continue;
    log.warn(
        Kind::flag_leak,
        fmt::format("the kernel ends with the unit flag set on {} of L0C, so the next kernel on {} "
                    "that uses the flag hangs. {}",
                    counted(std::ssize(left.tiles), "tile"), to_string(core), unit_flag_fix(log)),
        {{left.tiles.begin()->second, "leaves it set"}});
  }
}

}  // namespace tiksim::check
