// How a convolution's filter slides over its image.
#pragma once

#include "tiksim/tik.hpp"

namespace tiksim::tiles {

/// One direction through the image.
struct Sweep {
  Index size = 1;
  Index filter = 1;
  Index stride = 1;
  Index before = 0;  ///< Padding.
  Index after = 0;

  Index padded_size() const { return before + size + after; }
  Index outputs() const { return (padded_size() - filter) / stride + 1; }
  /// The inputs under `count` neighbouring outputs, padding included.
  Index reach(Index count) const { return (count - 1) * stride + filter; }
};

/// Declares `stride`: one for both directions, or one for each.
void declare_stride(Tik& tik, Sweep& down, Sweep& across, Index most);

/// Declares `padding`, by default half the filter, and refuses an image that it leaves smaller than
/// the filter. `meaning` begins the parameter's help.
void declare_padding(Tik& tik, Sweep& down, Sweep& across, Index most, const std::string& meaning);

}  // namespace tiksim::tiles
