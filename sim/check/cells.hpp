// What the checks know of a core's on-chip bytes.
#pragma once

#include "check/ordering.hpp"
#include "tiksim/memory/definedness.hpp"
#include "tiksim/memory/partition.hpp"

namespace tiksim::check {

/// A step with its slot in a clock, so that telling whether it is ordered needs no look at its
/// record. A later step compares greater.
class StepMark {
 public:
  StepMark() = default;
  StepMark(Step step, std::size_t slot) : bits_((step + 1) << 3U | static_cast<Step>(slot)) {}

  explicit operator bool() const { return bits_ != 0; }
  Step step() const { return (bits_ >> 3U) - 1; }
  std::size_t slot() const { return bits_ & 7U; }
  auto operator<=>(const StepMark&) const = default;

 private:
  Step bits_ = 0;
};

struct Cell {
  static constexpr Tag kUnknown = ~Tag{0};

  StepMark write;                   ///< The last one.
  std::array<StepMark, 4> reads{};  ///< Each pipe's last one since.
  Tag tag = kUnknown;               ///< A copy of what `Definedness` has for all these bytes.

  auto operator<=>(const Cell&) const = default;
};

using Cells = Partition<Cell>;

/// The accesses of one footprint, each with its cells.
class Touches {
 public:
  struct Touch {
    const isa::Access* access;
    Cells::Region* region;  ///< Null in GM and in the compare mask.
    isa::Use use;
    bool rewritten;  ///< A read of just the bytes that the instruction also writes.
  };

  /// Finds the cells, unless they are known. `footprint` is the same until `forget`.
  void locate(const isa::Footprint& footprint, Cells& cells) {
    cells.tidy();
    if (epoch_ != cells.epoch()) look_up(footprint, cells);
  }
  void forget() { epoch_ = 0; }

  auto begin() const { return list_.begin(); }
  auto end() const { return list_.end(); }

 private:
  void look_up(const isa::Footprint& footprint, Cells& cells);

  std::vector<Touch> list_;
  std::uint64_t epoch_ = 0;
};

}  // namespace tiksim::check
