// How the output is cut. A patch is a few rows of one image, or parts of them, and one vector core
// takes it through all three stages.
#pragma once

#include <optional>

#include "mbconv/arithmetic.hpp"

namespace tiksim::mbconv {

/// A rectangle of pixels, numbered row by row, in an image that is `pitch` pixels wide.
struct Window {
  Index first = 0;  ///< Its top left pixel, counted through all images.
  Index rows = 0;
  Index cols = 0;
  Index pitch = 0;

  Index pixels() const { return rows * cols; }

  /// Cuts some of its pixels into runs that are neighbours in the image. `visit` gets the place of
  /// each among those pixels, and its start in the image.
  void for_each_run(Extent pixels, const std::function<void(Extent, Index)>& visit) const;
};

struct Patch {
  Window output;            ///< In c.
  Window input;             ///< What the filter reaches of a. It is empty if that is only padding.
  Window inside;            ///< The same pixels, in the patch's padded piece of the expanded image,
  Index padded_pixels = 0;  ///< which has this many.
};

class Patches {
 public:
  /// Declares the patch's size as parameters, and refuses one that does not fit the chip.
  Patches(Tik& tik, const Block& block);

  Index count() const { return block_.images * down_ * across_; }
  /// None past the last.
  std::optional<Patch> operator[](Index number) const;

  Index most_outputs() const { return rows_ * cols_; }
  /// Pixels of a, and of the padded expanded image.
  Index most_inputs() const;
  Index most_padded() const { return block_.down.reach(rows_) * block_.across.reach(cols_); }

  /// The UB that holds a patch's expanded channels.
  Index held_bytes() const;
  /// The L1 that holds a patch's input.
  Index l1_bytes() const;

 private:
  Patches(const Block& block, Index rows, Index cols);

  static Patches declare(Tik& tik, const Block& block);
  static Patches fastest(const Chip& chip, const Block& block);

  const Block& block_;
  Index rows_;
  Index cols_;
  Index down_;
  Index across_;
};

/// The least UB that a patch leaves for working.
inline constexpr Index kScratchBytes = 80 * 1024;
/// The L1 through which the cube streams filters and the depthwise results.
inline constexpr Index kStreamingBytes = 96 * 1024;

}  // namespace tiksim::mbconv
