// The 16-bit floats of host code.
#pragma once

#include "tiksim/ascendc/elements.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are the vendor's
namespace op {

using fp16_t = tiksim::ascendc::Half;
using bfloat16 = tiksim::ascendc::Bfloat16;

}  // namespace op
// NOLINTEND(readability-identifier-naming)
