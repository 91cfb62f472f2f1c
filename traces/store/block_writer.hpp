// Saves the instructions of one block after another, and what follows from them: the zones that
// index them by time, and how long each tensor was in use.
#pragma once

#include "store/catalogue.hpp"
#include "tiksim/trace/selection.hpp"

namespace tiksim::trace {

class BlockWriter {
 public:
  /// Keeps only what meets `window`.
  BlockWriter(const Database& database, const std::vector<Placement>& placements,
              CycleRange window);

  // In the order of the block's program.
  void begin_block(Index id);
  void allocate(Index placement);
  void add(const StepRow& row, const std::array<Index, kOperandSlots>& placements);
  void release(Index placement);
  void end_block();

  void flush();

 private:
  struct Extent {
    Index first = kLastCycle;
    Index last = 0;

    void cover(Index begin, Index end) { *this = {std::min(first, begin), std::max(last, end)}; }
  };

  struct Life {
    Index holders = 0;  ///< A recursive helper may put one tensor at one address twice.
    Index declared = 0;
    Extent used = {};
  };

  void close_zone();

  const std::vector<Placement>& placements_;
  CycleRange window_;
  Appender steps_;
  Appender zones_;
  Appender lifetimes_;

  Index block_ = 0;
  Index issued_ = 0;  // The cycle that the scalar unit has reached.
  std::vector<Life> lives_;
  std::set<Index> alive_;
  Extent zone_steps_;
  Extent zone_cycles_;
};

}  // namespace tiksim::trace
