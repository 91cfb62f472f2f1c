#pragma once

#include "ascendc/core.hpp"

namespace tiksim::ascendc {

/// Issues the scalar loads or stores that cover `bytes` from `start`, and moves no value. False if
/// any is illegal.
bool touch(Core& core, const Operand& start, Index bytes, bool stores, const Call& at,
           bool uncached = false);

}  // namespace tiksim::ascendc
