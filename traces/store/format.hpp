// What the writer and the reader of trace.db agree on, beside schema.sql.
#pragma once

#include <array>

#include "isa/traits.hpp"
#include "timing/observer.hpp"

namespace tiksim::trace {

using tiksim::name_of;
using timing::Cause;
using timing::Moment;

inline constexpr Index kApplicationId = 0x74696b73;  // "tiks"
inline constexpr Index kTraceVersion = 2;

/// Slot 0 is what an instruction writes, and the others are what it reads.
inline constexpr std::size_t kOperandSlots = 5;
static_assert(isa::kMostSources < kOperandSlots,
              "an instruction has more sources than a trace keeps: add a column to schema.sql, in "
              "a new version");

inline constexpr std::array<std::string_view, 10> kCauseNames{
    "task_start", "block_start", "issue",    "queue_full", "pipe",
    "drain",      "wait",        "handover", "signal",     "work"};
static_assert(kCauseNames.size() == static_cast<std::size_t>(Cause::work) + 1,
              "causes are stored by number");

constexpr std::string_view name_of(Cause cause) {
  return kCauseNames[static_cast<std::size_t>(cause)];
}

/// The moment of an instruction that decided when a later moment came.
struct Link {
  Index instruction = 0;
  Moment moment = Moment::end;
  Cause cause = Cause::task_start;

  /// Whether it leads to another pipe or core.
  bool is_dependence() const {
    return cause == Cause::wait || cause == Cause::handover || cause == Cause::signal;
  }

  /// As a distance from the instruction that has the link, which keeps the number short.
  Index packed(Index owner) const {
    const Index distance = cause == Cause::task_start ? 0 : owner - instruction;
    return distance * 64 + static_cast<Index>(moment) * 16 + static_cast<Index>(cause);
  }
  static Link unpacked(Index bits, Index owner) {
    return {owner - (bits >> 6), static_cast<Moment>((bits >> 4) & 3),
            static_cast<Cause>(bits & 15)};
  }
};

/// The columns of the table `steps`.
struct StepRow {
  Index id, block, form;
  std::array<Index, kOperandSlots> offsets;
  Index issue, start, end;
  Index issue_link, start_link, end_link;
  Index issuing, busy, stall, bank_conflicts, contended;
  MemoryTraffic memory;
};

using StepColumns = std::array<Index, sizeof(StepRow) / sizeof(Index)>;

}  // namespace tiksim::trace
