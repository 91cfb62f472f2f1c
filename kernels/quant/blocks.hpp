#pragma once

#include <algorithm>

#include "tiksim/memory/index.hpp"

namespace tiksim::quant {

/// Each matrix of a tensor cut into rectangles, which are numbered in row-major order.
class Blocks {
 public:
  /// `size` is as `Format::block_size`.
  Blocks(const Shape& tensor, const Shape& size)
      : elements_(element_count(tensor)),
        rows_(tensor[tensor.size() - 2]),
        cols_(tensor.back()),
        height_(within(size.size() > 1 ? size[size.size() - 2] : -1, rows_)),
        width_(within(size.back(), cols_)) {}

  static Blocks one_for_all(const Shape& tensor) { return {{1, element_count(tensor)}, {-1}}; }

  Index height() const { return height_; }
  Index width() const { return width_; }
  Index count() const { return of(elements_ - 1) + 1; }

  /// The block of an element.
  Index of(Index flat) const {
    const Index line = flat / cols_;
    const Index band = line / rows_ * ceil_div(rows_, height_) + line % rows_ / height_;
    return band * ceil_div(cols_, width_) + flat % cols_ / width_;
  }

  /// Calls `visit(block, flat)` for each element, in storage order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Index line = 0; line < elements_; line += cols_) {
      Index block = of(line);
      for (Index col = 0; col < cols_; col += width_, ++block) {
        const Index end = line + std::min(col + width_, cols_);
        for (Index flat = line + col; flat < end; ++flat) visit(block, flat);
      }
    }
  }

 private:
  static Index within(Index size, Index axis) { return size < 0 ? axis : std::min(size, axis); }

  Index elements_;
  Index rows_;
  Index cols_;
  Index height_;
  Index width_;
};

}  // namespace tiksim::quant
