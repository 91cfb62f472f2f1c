#include "conv2d/patches.hpp"

#include <algorithm>

#include "tiksim/tiles/copy.hpp"
#include "tiksim/tiles/cube.hpp"

namespace tiksim::conv2d {

using namespace tiles;

Index Patches::l1_elements(const Chip& chip, const Geometry& g, const Limits& limits) {
  if (!chip.has(Op::load3d)) return limits.pixels * limits.taps * kC0;
  const Index out_rows = std::min(g.out_h(), ceil_div(limits.pixels - 1, g.out_w()) + 1);
  return limits.channels * ((out_rows - 1) * g.stride_h + g.hf) * g.w * kC0;
}

Patches::Patches(Core& core, const Geometry& geometry, const Limits& limits, Source at)
    : core_(core),
      geometry_(geometry),
      spaces_(core.ring<Buffer::L1>(DType::f16, "x_l1",
                                    {l1_elements(core.chip(), geometry, limits)}, 2, at)) {}

void Patches::select(Gm<> image, Extent pixels, Extent channels, Source at) {
  const Scope frame = core_.frame(at);
  image_ = image;
  pixels_ = pixels;
  channels_ = channels;
  if (core_.chip().has(Op::load3d)) hold_rows();
}

Matrix Patches::load(L0A<> space, Extent taps, Source at) {
  const Scope frame = core_.frame(at);
  if (core_.chip().has(Op::load3d)) return slide_over_rows(space, taps);
  const Matrix gathered = zn(spaces_.next(), pixels_.size, taps.size * kC0);
  for (Index i = 0; i < taps.size; ++i) gather_tap(L1<>(gathered.at(0, i * kC0)), taps.begin + i);
  return tiles::load(core_, space, gathered);
}

void Patches::clear(L1<> start, Index blocks) const {
  if (blocks > 0) core_.fill(start, 0, {.repeat = blocks});
}

/// Rows of the padding are held as zeros, since a band may have no others.
void Patches::hold_rows() {
  const Geometry& g = geometry_;
  const Index first_out = pixels_.begin / g.out_w();
  const Index last_out = (pixels_.end() - 1) / g.out_w();
  rows_ = {first_out * g.stride_h - g.top, (last_out - first_out) * g.stride_h + g.hf};
  const Index above = std::clamp<Index>(-rows_.begin, 0, rows_.size);
  const Index inside = std::clamp(g.h - rows_.begin, above, rows_.size) - above;

  held_ = spaces_.next();
  const Index row = g.w * kC0;
  for (Index i = 0; i < channels_.size; ++i) {
    const L1<> band = held_[i * rows_.size * row];
    clear(band, above * g.w);
    clear(band[(above + inside) * row], (rows_.size - above - inside) * g.w);
    if (inside == 0) continue;
    const Index first = (channels_.begin + i) * g.h + rows_.begin + above;
    copy_flat(core_, band[above * row], image_[first * row], inside * row);
  }
}

Matrix Patches::slide_over_rows(L0A<> space, Extent taps) const {
  const Geometry& g = geometry_;
  const Matrix patches = zz(space, pixels_.size, taps.size * kC0);
  for (Index row = 0; row < pixels_.size; row += 16) {
    const Index pixel = pixels_.begin % g.out_w() + row;
    core_.load3d(patches.at(row, 0), held_,
                 {.pad = {g.left, g.right, 0, 0},
                  .l1_h = rows_.size,
                  .l1_w = g.w,
                  .c1_index = taps.begin / g.taps(),
                  .fetch_filter_w = taps.begin % g.wf,
                  .fetch_filter_h = taps.begin / g.wf % g.hf,
                  .left_top_w = pixel % g.out_w() * g.stride_w - g.left,
                  .left_top_h = pixel / g.out_w() * g.stride_h,
                  .stride_w = g.stride_w,
                  .stride_h = g.stride_h,
                  .filter_w = g.wf,
                  .filter_h = g.hf,
                  .repeat = taps.size});
  }
  return patches;
}

/// One strided copy for each output row, and zeros between them.
void Patches::gather_tap(L1<> to, Index tap) const {
  const Geometry& g = geometry_;
  const Index channel = channels_.begin + tap / g.taps();
  const Index dx = tap % g.wf - g.left;
  const Index first_inside = ceil_div(std::max<Index>(-dx, 0), g.stride_w);
  const Index end_inside = std::min(ceil_div(std::max<Index>(g.w - dx, 0), g.stride_w), g.out_w());

  Index done = pixels_.begin;
  for (Index out_y = done / g.out_w(); out_y * g.out_w() < pixels_.end(); ++out_y) {
    const Index y = out_y * g.stride_h + tap / g.wf % g.hf - g.top;
    const Index first = std::max(out_y * g.out_w() + first_inside, pixels_.begin);
    const Index end = std::min(out_y * g.out_w() + end_inside, pixels_.end());
    if (y < 0 || y >= g.h || first >= end) continue;
    clear(to[(done - pixels_.begin) * kC0], first - done);
    const Index x = first % g.out_w() * g.stride_w + dx;
    const bool dense = g.stride_w == 1;
    core_.data_move(to[(first - pixels_.begin) * kC0],
                    image_[((channel * g.h + y) * g.w + x) * kC0],
                    {.nburst = dense ? 1 : end - first,
                     .burst = dense ? end - first : 1,
                     .src_stride = g.stride_w - 1});
    done = end;
  }
  clear(to[(done - pixels_.begin) * kC0], pixels_.end() - done);
}

}  // namespace tiksim::conv2d
