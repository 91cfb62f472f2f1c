#include "ascendc/matmul/ring.hpp"

namespace tiksim::ascendc::matmul {

void Ring::wait_for(Slot& slot, const Call& at) {
  if (std::exchange(slot.read_by_unit_flag, false)) order(freed_, at);
  if (const std::optional<Index> flag = std::exchange(slot.flag, {})) {
    wait_flag(freed_, *flag, at);
    core_.queues.release_event_id(freed_, *flag);
  }
}

Index Ring::take(const Call& at, bool by_unit_flag) {
  last_ = (last_ + 1) % std::ssize(slots_);
  if (by_unit_flag) slots_[last_].read_by_unit_flag = false;
  wait_for(slots_[last_], at);
  return last_;
}

void Ring::release(Index slot, const Call& at, bool by_unit_flag) {
  Slot& released = slots_[slot];
  wait_for(released, at);  // A slot that is read again still has the flag of its earlier reads.
  released.read_by_unit_flag = by_unit_flag;
  if (by_unit_flag) return;
  released.flag = core_.queues.event_id(freed_, true, at);
  set_flag(freed_, *released.flag, at);
}

void Ring::wait_until_idle(const Call& at) {
  for (Slot& slot : slots_) wait_for(slot, at);
}

}  // namespace tiksim::ascendc::matmul
