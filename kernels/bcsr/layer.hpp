// The sparse layer on the device, from the quantized x to y.
#pragma once

#include "bcsr/device_weights.hpp"
#include "bcsr/quantize.hpp"

namespace tiksim::bcsr {

struct Layer {
  Index m;
  Index n;
  Index k;
  DeviceWeights weights;
  Gm<float> weight_scales;
  Gm<float> bias;
  Gm<float> y;
};

/// The rows of x in a tile. Refuses a layer that does not fit the chip.
Index choose_tile_rows(const Tik& tik, const Layer& layer);

/// A mixed launch: while the cube works on a tile, its vector cores scale the one before.
void launch_layer(Tik& tik, const Layer& layer, const QuantizedInput& x, Index tile_rows);

}  // namespace tiksim::bcsr
