#pragma once

#include <vector>

#include "tiksim/timing_report.hpp"
#include "timing/observer.hpp"
#include "timing/program.hpp"

namespace tiksim::timing {

/// Runs the launches one after another. The blocks of a core run in order, each after the one
/// before it has drained. The programs are free of deadlock. Callable from any thread.
TimingReport simulate(const Chip& chip, std::vector<Launch>& launches, L2Start l2,
                      const Observer& observer = {});

}  // namespace tiksim::timing
