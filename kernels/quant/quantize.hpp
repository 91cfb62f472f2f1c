// The quantizers, on the host. They give the values of MASE's, oddities included: see
// docs/quant.md.
#pragma once

#include <span>

#include "quant/format.hpp"

namespace tiksim::quant {

/// Rounds `values` in place: a tensor of finite numbers, of rank 2 or more. A stochastic format
/// takes one of `draws`, from [0, 1), for each.
void quantize(const Format& format, const Shape& shape, std::span<float> values,
              std::span<const float> draws = {});

/// Four formats leave a value of at most this size as it is.
inline constexpr float kTiny = 1e-8F;

}  // namespace tiksim::quant
