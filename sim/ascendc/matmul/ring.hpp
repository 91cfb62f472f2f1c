// Buffers that one pipe fills in turn, and another reads.
#pragma once

#include "ascendc/core.hpp"

namespace tiksim::ascendc::matmul {

class Ring {
 public:
  Ring(Core& core, Event ready) : core_(core), freed_{ready.to, ready.from} {}

  /// The ring must be idle.
  void resize(Index count) {
    slots_.assign(count, {});
    last_ = count - 1;
  }
  /// Moves on, and makes the filling pipe wait until that slot has been read. With the unit flag
  /// the hardware does so.
  Index take(const Call& at, bool by_unit_flag = false);
  /// After the last read of a slot so far.
  void release(Index slot, const Call& at, bool by_unit_flag = false);
  /// Leaves no flag set.
  void wait_until_idle(const Call& at);

 private:
  struct Slot {
    std::optional<Index> flag;
    bool read_by_unit_flag = false;
  };

  void wait_for(Slot& slot, const Call& at);

  Core& core_;
  Event freed_;
  std::vector<Slot> slots_;
  Index last_ = 0;
};

}  // namespace tiksim::ascendc::matmul
