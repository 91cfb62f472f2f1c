// What a vector core does to a patch, whichever unit sums the 1x1 stages.
#pragma once

#include "mbconv/patches.hpp"

namespace tiksim::mbconv {

/// All that a launch needs.
struct Job {
  const Block& block;
  const Tensors& tensors;
  const Patches& patches;
  Matrix taps;  ///< f2 with a row for each tap, in GM.
};

/// A tensor whose last axis is the channels, with a row for each pixel.
inline Matrix by_pixel(const Gm<>& tensor) {
  const Index channels = tensor.shape().back();
  return tiles::row_major(tensor, tensor.size() / channels, channels);
}

class Worker {
 public:
  /// Works on a batch of pixels, whose tile is `stack[0]`.
  using Step = std::function<void(const Stack& stack, Extent pixels)>;

  /// How a stage's sums are made.
  struct Summer {
    Index tiles;
    Step sum;
  };

  Worker(Core& core, const Job& job);

  /// Stage 1, for some channels. It keeps the results for `depthwise`.
  void expand(const Patch& patch, Extent channels, const Summer& summer);
  /// Stage 2, for the same channels. `keep` gets the results.
  void depthwise(const Patch& patch, Extent channels, const Step& keep);
  /// Stage 3, for some channels of c.
  void project(const Patch& patch, Extent channels, const Summer& summer);

  /// Rows of a filter are brought to UB this many at a time.
  static constexpr Index kSlab = 32;

  /// Row `term` of a filter in GM. Rows are asked for in order, and `slab` has `kSlab` of them.
  Ub<> filter_row(const Matrix& slab, const Matrix& filter, Index term);

 private:
  void run_stage(Index index, Index pixels, Extent channels, const Summer& summer,
                 const Step& keep);

  Core& core_;
  const Job& job_;
  Tensor<Buffer::UB> expanded_;  ///< A chunk of channels of the padded patch.
};

}  // namespace tiksim::mbconv
