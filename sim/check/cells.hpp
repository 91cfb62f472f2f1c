// What the checks know of a core's on-chip bytes.
#pragma once

#include <cstring>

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
  bool operator==(const Cell& other) const { return std::memcmp(this, &other, sizeof other) == 0; }
};

using Cells = Partition<Cell>;

/// The compare mask is a register, which the vector unit keeps in order by itself.
inline bool has_cells(const isa::Access& access) {
  return access.operand.buffer() != Buffer::GM && access.operand.buffer() != Buffer::CMP;
}

/// Those accesses of one footprint that have cells.
class Touches {
 public:
  struct Touch {
    const isa::Access* access;
    Cells::Region* region;
    std::span<const std::uint32_t> parts = {};
    bool rewritten = false;  ///< A read of just the bytes that the instruction also writes.
  };

  /// Finds the cells, unless they are known. `footprint` is the same until `forget`.
  void locate(const isa::Footprint& footprint, Cells& cells) {
    if (clutter_ == 0 && version_ == cells.version()) return;
    cells.tidy(clutter_);
    if (version_ != cells.version()) look_up(footprint, cells);
  }
  void forget() { epoch_ = version_ = 0; }

  std::span<const Touch> reads() const { return {list_.data(), reads_}; }
  std::span<const Touch> writes() const { return std::span(list_).subspan(reads_); }
  /// Whether every access of the footprint is among them.
  bool are_all() const { return are_all_; }

 private:
  void look_up(const isa::Footprint& footprint, Cells& cells);

  std::vector<Touch> list_;
  std::size_t reads_ = 0;
  std::size_t clutter_ = 0;
  std::uint64_t epoch_ = 0;
  std::uint64_t version_ = 0;
  bool are_all_ = true;
};

}  // namespace tiksim::check
