#pragma once

#include "attention/layouts.hpp"

namespace tiksim::attention {

/// y = weights x v as MindSpore's kernel schedules it: one core for each head, and a single copy
/// of every buffer but L0A and L0B.
void launch_original_schedule(Tik& tik, const Tokens& y, const Sparse& weights, const Tokens& v);

}  // namespace tiksim::attention
