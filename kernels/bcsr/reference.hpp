#pragma once

#include <vector>

#include "bcsr/quantize.hpp"

namespace tiksim::bcsr {

Quantization quantization_of(const Array& x);

std::vector<double> expected_x_q(const Array& x);

/// From the dense weight, so it owes nothing to the packing.
std::vector<double> expected_y(const Array& x, const Array& weight, const Array& zero_points,
                               const Array& weight_scales, const Array& bias);

}  // namespace tiksim::bcsr
