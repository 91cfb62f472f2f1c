// The vector unit's rarer functions. They use basic arithmetic only, never the host's library, so
// that every host gives the same bits.
#pragma once

namespace tiksim::values {

float logarithm(float x);

/// About 8 bits, as the hardware's tables give.
float reciprocal_estimate(float x);
float reciprocal_root_estimate(float x);

}  // namespace tiksim::values
