// A kernel goes on after an integer division by zero. Kernels divide by the size of a block that
// does not exist and never use the result, so that the vendor's compiler drops the division.
#pragma once

namespace tiksim::ascendc {

/// From now on such a division gives 0, and its remainder is the dividend, as on an Arm host.
/// The running core keeps the place in `divided_by_zero`. Host code still crashes.
void let_kernels_divide_by_zero();

}  // namespace tiksim::ascendc
