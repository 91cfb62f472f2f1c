#include "ascendc/library/sweep.hpp"

#include <algorithm>

#include "ascendc/core.hpp"

namespace tiksim::ascendc::library {

void sweep(Index rows, Index cols, std::span<const View> views, const Emit& emit, const Call& at) {
  Index lanes = kRepeatBytes;
  bool is_dense = true;
  bool pitches_fit = true;
  for (const View& view : views) {
    lanes = std::min(lanes, lanes_of(view.start.dtype));
    is_dense = is_dense && view.pitch == (view.spreads ? 0 : cols);
    pitches_fit = pitches_fit && view.pitch / per_block(view.start.dtype) <= kMaxRepeat;
  }
  const auto strip_at = [&](Index row, Index col, const Mask& mask, Index repeat, bool goes_down) {
    Strip strip{mask, repeat};
    for (auto* strided = strip.of.data(); const View& view : views) {
      const Index block = per_block(view.start.dtype);
      const Index first = row * view.pitch + (view.spreads ? 0 : col);
      const Index across = view.spreads ? 0 : lanes;
      *strided++ = {advanced(view.start, first * view.start.element_bytes()), view.spreads ? 0 : 1,
                    (goes_down ? view.pitch : across) / block};
    }
    emit(strip, at);
  };

  if (is_dense) return strip_at(0, 0, Mask::total(rows * cols), 1, false);
  if (!pitches_fit || rows <= ceil_div(cols, lanes)) {
    for (Index row = 0; row < rows; ++row) strip_at(row, 0, Mask::total(cols), 1, false);
    return;
  }
  for (Index row = 0; row < rows; row += kMaxRepeat) {
    for (Index col = 0; col < cols; col += lanes)
      strip_at(row, col, std::min(lanes, cols - col), std::min(kMaxRepeat, rows - row), true);
  }
}

}  // namespace tiksim::ascendc::library
