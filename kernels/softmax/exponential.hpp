#pragma once

#include "tiksim/tik.hpp"

namespace tiksim::softmax {

/// The bytes of UB that `exponentiate` borrows for each element.
Index exponential_scratch_bytes(const Chip& chip);

/// x = e^x for `count` f32 elements, none above 0. A chip whose vexp is f16 only gets a polynomial.
void exponentiate(Core& core, Ub<> x, Index count, Source at = Source::current());

}  // namespace tiksim::softmax
