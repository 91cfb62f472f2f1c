#pragma once

#include "tiksim/tiles/sweep.hpp"

namespace tiksim::conv2d {

inline constexpr Index kC0 = 16;  ///< Channels in one block.

/// The sizes of a convolution.
struct Geometry {
  Index n, cin, cout;
  tiles::Sweep down, across;

  Index out_h() const { return down.outputs(); }
  Index out_w() const { return across.outputs(); }
  Index pixels() const { return out_h() * out_w(); }
  /// Groups of `kC0` channels.
  Index c1() const { return ceil_div(cin, kC0); }
  /// Places in the filter, for one group of channels.
  Index taps() const { return down.filter * across.filter; }
};

}  // namespace tiksim::conv2d
