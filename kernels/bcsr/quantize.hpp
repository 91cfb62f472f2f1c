// Dynamic quantization: one scale and zero point for the whole of x, found on the device.
#pragma once

#include "tiksim/tik.hpp"

namespace tiksim::bcsr {

/// A u8 value q stands for (q - zero_point) x scale.
struct Quantization {
  float scale;
  int zero_point;
};

/// PyTorch's choice, for values from `low` <= 0 to `high` >= 0.
Quantization choose_quantization(float low, float high);

struct QuantizedInput {
  Gm<std::int8_t> values;  ///< x_q less 128, for the cube.
  Gm<float> ranges;        ///< What each vector core found in its share of x.
};

inline constexpr Index kQuantizeUbBytes = 129 * 1024;

/// One launch on the vector cores, which fills `x_q` too.
QuantizedInput launch_quantize(Tik& tik, const Gm<float>& x, const Gm<std::uint8_t>& x_q);

/// Combines the ranges, on any vector core.
Scalar<Quantization> read_quantization(Core& core, const Gm<float>& ranges,
                                       Source at = Source::current());

}  // namespace tiksim::bcsr
