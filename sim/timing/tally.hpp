// Adds up where the cycles went.
#pragma once

#include <map>

#include "timing/observer.hpp"

namespace tiksim::timing {

struct PipeTally {
  Cycle busy = 0;
  Cycle contended = 0;
  PerStall<Cycle> stalls;  ///< All but `finished`, which is the rest.
};

struct CoreTally {
  PerPipe<PipeTally> pipes;
  Cycle finish = 0;
  Cycle bank_conflicts = 0;
  MemoryTraffic memory;
};

void add_to(MemoryTraffic& sum, const MemoryTraffic& more);

TimingReport summarise(const std::map<CoreId, CoreTally>& cores, Cycle cycles, double clock_mhz);

}  // namespace tiksim::timing
