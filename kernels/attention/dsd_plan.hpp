// The knobs of dsd_matmul's tuned schedule.
#pragma once

#include "attention/products.hpp"

namespace tiksim::attention {

/// Declares them, with defaults for so many cores.
CubePlan declare_dsd_plan(Tik& tik, const Dims& dims, Index cores);

/// Refuses a plan that does not fit, or takes too many steps.
void require_dsd_plan(const Tik& tik, const Dims& dims, const CubePlan& plan);

}  // namespace tiksim::attention
