// Flags and barriers, inside a core and between cores.
#pragma once

#include "tensors.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace AscendC {

template <HardEvent kEvent>
void SetFlag(int32_t id, TIKSIM_HERE) {
  sim::set_flag(sim::event_of(kEvent), id, at("SetFlag"));
}

template <HardEvent kEvent>
void WaitFlag(int32_t id, TIKSIM_HERE) {
  sim::wait_flag(sim::event_of(kEvent), id, at("WaitFlag"));
}

template <pipe_t kPipe>
void PipeBarrier(TIKSIM_HERE) {
  sim::pipe_barrier(sim::pipe_of(kPipe), at("PipeBarrier"));
}

template <pipe_t kFrom, pipe_t kTo>
class TQueSync {
 public:
  void SetFlag(TEventID id, TIKSIM_HERE) { sim::set_flag(kEvent, id, at("SetFlag")); }
  void WaitFlag(TEventID id, TIKSIM_HERE) { sim::wait_flag(kEvent, id, at("WaitFlag")); }

 private:
  static constexpr sim::Event kEvent{sim::pipe_of(kFrom), sim::pipe_of(kTo)};
};

template <bool kVectorCoresOnly = true>
void SyncAll(TIKSIM_HERE) {
  sim::sync_all(kVectorCoresOnly, at("SyncAll"));
}

template <uint8_t kMode, pipe_t kPipe>
void CrossCoreSetFlag(uint16_t id, TIKSIM_HERE) {
  sim::cross_core_set(kMode, sim::pipe_of(kPipe), id, at("CrossCoreSetFlag"));
}

template <uint8_t = 0, pipe_t = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, TIKSIM_HERE) {
  sim::cross_core_wait(id, at("CrossCoreWaitFlag"));
}

template <pipe_t kPipe>
void NotifyEvent(uint16_t id, TIKSIM_HERE) {
  sim::cross_core_set(2, sim::pipe_of(kPipe), id, at("NotifyEvent"));
}

inline void WaitEvent(uint16_t id, TIKSIM_HERE) { sim::cross_core_wait(id, at("WaitEvent")); }

// These act only where the framework has fused several kernels into one.
inline void SetNextTaskStart(TIKSIM_HERE) {
  sim::note("launches do not overlap here", at("SetNextTaskStart"));
}
inline void WaitPreTaskEnd(TIKSIM_HERE) {
  sim::note("launches do not overlap here", at("WaitPreTaskEnd"));
}

/// On the chip this gives cross-core flags their address. Here they need none.
inline void SetSyncBaseAddr(uint64_t /*address*/) {}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
