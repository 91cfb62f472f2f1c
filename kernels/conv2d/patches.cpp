#include "conv2d/patches.hpp"

#include <algorithm>

#include "tiksim/tiles/copy.hpp"
#include "tiksim/tiles/cube.hpp"

namespace tiksim::conv2d {

using namespace tiles;

Index Patches::l1_elements(const Chip& chip, const Geometry& g, const Limits& limits) {
  if (!chip.has(Op::load3d)) return limits.pixels * limits.taps * kC0;
  const Index out_rows = std::min(g.out_h(), ceil_div(limits.pixels - 1, g.out_w()) + 1);
  return limits.channels * g.down.reach(out_rows) * g.across.size * kC0;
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
  rows_ = {first_out * g.down.stride - g.down.before, g.down.reach(last_out - first_out + 1)};
  const Index above = std::clamp<Index>(-rows_.begin, 0, rows_.size);
  const Index inside = std::clamp(g.down.size - rows_.begin, above, rows_.size) - above;

  held_ = spaces_.next();
  const Index row = g.across.size * kC0;
  for (Index i = 0; i < channels_.size; ++i) {
    const L1<> band = held_[i * rows_.size * row];
    clear(band, above * g.across.size);
    clear(band[(above + inside) * row], (rows_.size - above - inside) * g.across.size);
    if (inside == 0) continue;
    const Index first = (channels_.begin + i) * g.down.size + rows_.begin + above;
    copy_flat(core_, band[above * row], image_[first * row], inside * row);
  }
}

Matrix Patches::slide_over_rows(L0A<> space, Extent taps) const {
  const Geometry& g = geometry_;
  const Matrix patches = zz(space, pixels_.size, taps.size * kC0);
  for (Index row = 0; row < pixels_.size; row += 16) {
    const Index pixel = pixels_.begin % g.out_w() + row;
    core_.load3d(patches.at(row, 0), held_,
                 {.pad = {g.across.before, g.across.after, 0, 0},
                  .l1_h = rows_.size,
                  .l1_w = g.across.size,
                  .c1_index = taps.begin / g.taps(),
                  .fetch_filter_w = taps.begin % g.across.filter,
                  .fetch_filter_h = taps.begin / g.across.filter % g.down.filter,
                  .left_top_w = pixel % g.out_w() * g.across.stride - g.across.before,
                  .left_top_h = pixel / g.out_w() * g.down.stride,
                  .stride_w = g.across.stride,
                  .stride_h = g.down.stride,
                  .filter_w = g.across.filter,
                  .filter_h = g.down.filter,
                  .repeat = taps.size});
  }
  return patches;
}

/// One strided copy for each output row, and zeros between them.
void Patches::gather_tap(L1<> to, Index tap) const {
  const Geometry& g = geometry_;
  const Index channel = channels_.begin + tap / g.taps();
  const Index dx = tap % g.across.filter - g.across.before;
  const Index first_inside = ceil_div(std::max<Index>(-dx, 0), g.across.stride);
  const Index end_inside =
      std::min(ceil_div(std::max<Index>(g.across.size - dx, 0), g.across.stride), g.out_w());

  Index done = pixels_.begin;
  for (Index out_y = done / g.out_w(); out_y * g.out_w() < pixels_.end(); ++out_y) {
    const Index y = out_y * g.down.stride + tap / g.across.filter % g.down.filter - g.down.before;
    const Index first = std::max(out_y * g.out_w() + first_inside, pixels_.begin);
    const Index end = std::min(out_y * g.out_w() + end_inside, pixels_.end());
    if (y < 0 || y >= g.down.size || first >= end) continue;
    clear(to[(done - pixels_.begin) * kC0], first - done);
    const Index x = first % g.out_w() * g.across.stride + dx;
    const bool dense = g.across.stride == 1;
    core_.data_move(to[(first - pixels_.begin) * kC0],
                    image_[((channel * g.down.size + y) * g.across.size + x) * kC0],
                    {.nburst = dense ? 1 : end - first,
                     .burst = dense ? end - first : 1,
                     .src_stride = g.across.stride - 1});
    done = end;
  }
  clear(to[(done - pixels_.begin) * kC0], pixels_.end() - done);
}

}  // namespace tiksim::conv2d
