// Which assumed figures of the chip a run's time rests on.
#pragma once

#include "tiksim/chip.hpp"
#include "tiksim/report.hpp"

namespace tiksim {

/// Fills `report.assumptions`, and takes `calibrated` back if one of them limits the run. The
/// report has its timing and its counts. `queue_calls` is summed over all cores.
void weigh_assumptions(Report& report, const Chip& chip, Index queue_calls);

}  // namespace tiksim
