// The host's part: the device layouts of the operands, and the reference.
#pragma once

#include "conv2d/geometry.hpp"
#include "tiksim/tiles/matrix.hpp"

namespace tiksim::conv2d {

/// [n][h][w][cin] as [n][c1][h][w][C0].
Gm<> packed_image(Tik& tik, const Geometry& geometry, const Gm<>& x);

/// [hf][wf][cin][cout] as an nZ matrix, whose rows are [c1][hf][wf][C0].
tiles::Matrix packed_filter(Tik& tik, const Geometry& geometry, const Gm<>& filter);

void declare_reference(Tik& tik, const Geometry& geometry, const Gm<>& x, const Gm<>& filter,
                       const Gm<>& y);

}  // namespace tiksim::conv2d
