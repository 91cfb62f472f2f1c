// A convolution as a matrix product: y[pixel, cout] = patches[pixel, tap] x filter[tap, cout].
#include <algorithm>

#include "conv2d/host.hpp"
#include "conv2d/patches.hpp"
#include "tiksim/tiles.hpp"
#include "tiksim/tiles/sizes.hpp"

namespace tiksim::conv2d {
namespace {

using namespace tiles;

constexpr Index kTile = 128;  // m, n and k of one mmad; two copies of each operand fit in L0.

Geometry declare_geometry(Tik& tik) {
  Geometry g{};
  g.n = size_param(tik, "n", 1, "images", {1, 65535}, {{"x", -4}});
  g.down.size = size_param(tik, "h", 56, "the height of an image", {1, 32767}, {{"x", -3}});
  g.across.size = size_param(tik, "w", 56, "its width", {1, 32767}, {{"x", -2}});
  g.cin = size_param(tik, "cin", 64, "input channels", {1, 65535}, {{"x", -1}, {"filter", -2}});
  g.cout = size_param(tik, "cout", 64, "output channels", {1, 65535}, {{"filter", -1}});
  g.down.filter = size_param(tik, "hf", 3, "the height of the filter", {1, 255}, {{"filter", -4}});
  g.across.filter = size_param(tik, "wf", 3, "its width", {1, 255}, {{"filter", -3}});
  declare_stride(tik, g.down, g.across, 63);
  declare_padding(tik, g.down, g.across, 255, "zeros on every side");
  return g;
}

/// As many pixels as keep the cores busy and let one group of channels fit; then as many groups.
Patches::Limits choose_limits(const Tik& tik, const Geometry& g) {
  const Chip& chip = tik.chip();
  Patches::Limits limits{kTile, 1, kTile / kC0};
  const auto l1_bytes = [&] {
    return 2 * 2 * (Patches::l1_elements(chip, g, limits) + kTile * kTile);
  };
  const auto tiles = [&] {
    return g.n * ceil_div(g.pixels(), limits.pixels) * ceil_div(g.cout, kTile);
  };
  while (limits.pixels > 16 &&
         (l1_bytes() > chip.usable(Buffer::L1) || 2 * tiles() <= chip.cube_cores)) {
    limits.pixels /= 2;
  }
  require_room(tik, Buffer::L1, l1_bytes(), "two copies of the image's rows under the filter",
               "Lower w or hf");
  while (limits.channels < g.c1() && l1_bytes() <= chip.usable(Buffer::L1)) ++limits.channels;
  if (l1_bytes() > chip.usable(Buffer::L1)) --limits.channels;
  require_steps(tik, {tiles(), g.c1(), g.taps()}, "Lower the sizes");
  return limits;
}

}  // namespace

TIKSIM_KERNEL(conv2d, tik) {
  tik.summary(
      "y[n, ho, wo, cout] = x[n, h, w, cin] convolved with filter[hf, wf, cin, cout], in f16");
  tik.remedies({});  // No parameter changes the schedule.
  const Geometry g = declare_geometry(tik);
  require_tiling(
      tik, DType::f16,
      {.m = kTile, .n = kTile, .k = kTile, .l1_ka = kTile, .l1_kb = kTile, .l1_buffers = 2},
      kFixedTiles);
  const Patches::Limits limits = choose_limits(tik, g);

  const Gm<> x = tik.input<half>("x", {g.n, g.down.size, g.across.size, g.cin});
  const Gm<> filter = tik.input<half>("filter", {g.down.filter, g.across.filter, g.cin, g.cout});
  const Gm<> y = tik.output<half>("y", {g.n, g.out_h(), g.out_w(), g.cout});
  const Gm<> images = packed_image(tik, g, x);
  const Matrix weights = packed_filter(tik, g, filter);
  const CubeOutput out(tik, row_major_batch(y, g.pixels(), g.cout));

  const Index down = ceil_div(g.pixels(), limits.pixels);
  const Index across = ceil_div(g.cout, kTile);
  const Index tile_count = g.n * down * across;
  tik.launch(Unit::cube, std::min(tile_count, tik.chip().cube_cores), [&](Core& core) {
    const auto copies = [&](Buffer buffer, Index element_bytes) {
      return std::min<Index>(2, core.chip().usable(buffer) / (kTile * kTile * element_bytes));
    };
    Patches patches(core, g, limits);
    auto filter_l1 = core.ring<Buffer::L1, half>("filter_l1", {kTile, kTile}, 2);
    auto a_l0 = core.ring<Buffer::L0A, half>("patches", {kTile, kTile}, copies(Buffer::L0A, 2));
    auto b_l0 = core.ring<Buffer::L0B, half>("filter_l0", {kTile, kTile}, copies(Buffer::L0B, 2));
    auto sums = core.ring<Buffer::L0C, float>("sum", {kTile, kTile}, copies(Buffer::L0C, 4));

    const Extent own = block_share(core, tile_count);
    for (Index tile = own.begin; tile < own.end(); ++tile) {
      const Index image = tile / across / down;
      const Index first_pixel = tile / across % down * limits.pixels;
      const Extent outputs{tile % across * kTile, kTile};
      const Matrix result = out.matrix().member(image).block({first_pixel, limits.pixels}, outputs);
      const Matrix sum = tiled(sums.next(), result.rows(), result.cols());

      for (Index c1 = 0; c1 < g.c1(); c1 += limits.channels) {
        const Extent channels{c1, std::min(limits.channels, g.c1() - c1)};
        patches.select(images(image), {first_pixel, result.rows()}, channels);
        for (Index tap = 0; tap < channels.size * g.taps(); tap += limits.taps) {
          const Extent taps{tap, std::min(limits.taps, channels.size * g.taps() - tap)};
          const Matrix part =
              weights.block({(c1 * g.taps() + tap) * kC0, taps.size * kC0}, outputs);
          const Matrix b = load(core, b_l0.next(), stage(core, filter_l1.next(), part, Side::b));
          const Matrix a = patches.load(a_l0.next(), taps);
          multiply(core, sum, a, b, {.accumulate = c1 > 0 || tap > 0});
        }
      }
      copy(core, result, sum);
    }
  });
  out.finish();
  declare_reference(tik, g, x, filter, y);
}

}  // namespace tiksim::conv2d
