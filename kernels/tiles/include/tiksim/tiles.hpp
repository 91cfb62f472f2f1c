// The tile layer: matrices instead of strides, on either generation. See docs/tiles.md.
// tiles/math.hpp, pipeline.hpp and sizes.hpp are included apart: kernels may have their own `Tile`.
#pragma once

#include "tiksim/tiles/block_gemm.hpp"
#include "tiksim/tiles/handoff.hpp"
#include "tiksim/tiles/packing.hpp"
#include "tiksim/tiles/products.hpp"
#include "tiksim/tiles/reduce.hpp"
#include "tiksim/tiles/reference.hpp"
#include "tiksim/tiles/rows.hpp"
#include "tiksim/tiles/sweep.hpp"
