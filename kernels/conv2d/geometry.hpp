#pragma once

#include "tiksim/tik.hpp"

namespace tiksim::conv2d {

inline constexpr Index kC0 = 16;  ///< Channels in one block.

/// The sizes of a convolution.
struct Geometry {
  Index n, h, w, cin, cout, hf, wf;
  Index stride_h, stride_w;
  Index top, bottom, left, right;

  Index out_h() const { return (h + top + bottom - hf) / stride_h + 1; }
  Index out_w() const { return (w + left + right - wf) / stride_w + 1; }
  Index pixels() const { return out_h() * out_w(); }
  /// Groups of `kC0` channels.
  Index c1() const { return ceil_div(cin, kC0); }
  /// Places in the filter, for one group of channels.
  Index taps() const { return hf * wf; }
};

}  // namespace tiksim::conv2d
