// img2col: the left operand of the convolution's product, made on the way into L0A. It has a row
// for each output pixel, and a fractal's width for each tap of each group of channels.
#pragma once

#include "conv2d/geometry.hpp"
#include "tiksim/tiles/matrix.hpp"

namespace tiksim::conv2d {

/// With load3d, L1 holds the rows of the image that some pixels see, for some groups of channels.
/// Without it, the patches themselves are gathered into L1, one step at a time.
class Patches {
 public:
  struct Limits {
    Index pixels;    ///< Of one tile.
    Index channels;  ///< Groups that are held at once.
    Index taps;      ///< Of one step.
  };

  /// The elements of L1 that one of two copies takes.
  static Index l1_elements(const Chip& chip, const Geometry& geometry, const Limits& limits);

  Patches(Core& core, const Geometry& geometry, const Limits& limits,
          Source at = Source::current());

  /// Moves on to these pixels and groups of channels of `image`, [c1][h][w][C0].
  void select(Gm<> image, tiles::Extent pixels, tiles::Extent channels,
              Source at = Source::current());

  /// Some of the selection's taps, in [c1][hf][wf] order.
  tiles::Matrix load(L0A<> space, tiles::Extent taps, Source at = Source::current());

 private:
  void hold_rows();
  tiles::Matrix slide_over_rows(L0A<> space, tiles::Extent taps) const;
  void gather_tap(L1<> to, Index tap) const;
  void clear(L1<> start, Index blocks) const;

  Core& core_;
  const Geometry& geometry_;
  Ring<Buffer::L1> spaces_;
  Gm<> image_;
  tiles::Extent pixels_, channels_;
  tiles::Extent rows_;  ///< Of the image, those of its padding included.
  L1<> held_;
};

}  // namespace tiksim::conv2d
