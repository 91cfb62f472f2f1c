// A fully connected layer with block-sparse u8 weights, whose input is quantized as it arrives.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bcsr/layer.hpp"
#include "bcsr/reference.hpp"
#include "tiksim/tiles.hpp"
#include "tiksim/tiles/sizes.hpp"

namespace tiksim::bcsr {
namespace {

constexpr Index kMaxDepth = 32768;  // No sum of this many products overflows i32.
constexpr Index kMaxEntries = Index{1} << 28;

GmOptions random_between(double low, double high) {
  return {.generate = [=](Array& array, Random& random) { random.fill(array, low, high); }};
}

/// Keeps the nearest whole number of blocks, each as likely as any other.
void generate_weight(Array& weight, Random& random, std::span<const std::uint8_t> zero_points,
                     BlockShape block, double density) {
  const Index n = weight.shape()[0];
  const Index k = weight.shape()[1];
  const auto entries = weight.as<std::uint8_t>();
  Index unseen = ceil_div(n, block.rows) * ceil_div(k, block.cols);
  Index wanted = std::llround(density * static_cast<double>(unseen));
  for (Index top = 0; top < n; top += block.rows) {
    for (Index left = 0; left < k; left += block.cols) {
      const bool kept = random.integer(1, unseen--) <= wanted;
      if (kept) --wanted;
      for (Index row = top; row < std::min(n, top + block.rows); ++row) {
        for (Index col = left; col < std::min(k, left + block.cols); ++col) {
          const std::uint64_t distance = kept ? 1 + random.bits() % 255 : 0;
          entries[row * k + col] = static_cast<std::uint8_t>(zero_points[row] + distance);
        }
      }
    }
  }
}

void require_sparse_layer(const Tik& tik) {
  tiles::require_row_major_products(tik, DType::i8);
  tik.require(Op::vbrcb, DType::i32);
  tik.require(Op::vmuls, DType::i32);
  tik.require(Op::vcgmax, DType::f32);
}

void require_finite(Tik& tik, const Gm<float>& x) {
  if (!tik.computes_values()) return;
  if (const auto bad = tiles::first_non_finite(tik, x))
    tik.refuse(*bad + ", but a scale can be found only for finite values");
}

/// The packed arrays are outputs, for those who want the format rather than the layer.
void publish(Tik& tik, const Gm<>& weight, const Gm<>& zero_points, const BlockCsr& packed,
             DType index_type) {
  const IndexArrays indices = index_arrays(packed, index_type);
  const Gm<> row_values = tik.output(index_type, "row_values", indices.row_values.shape());
  const Gm<> col_indices = tik.output(index_type, "col_indices", indices.col_indices.shape());
  const Gm<> values = tik.output<std::uint8_t>("values", {std::ssize(packed.values)});
  const Gm<> unpacked = tik.output<std::int8_t>("unpacked", weight.shape());

  const auto put = [&](const Gm<>& tensor, std::span<const std::byte> bytes) {
    std::ranges::copy(bytes, tik.writable(tensor).bytes().begin());
  };
  tik.host_step("pack weight as block-CSR",
                {{weight, zero_points}, {row_values, col_indices, values}}, [&] {
                  put(row_values, indices.row_values.bytes());
                  put(col_indices, indices.col_indices.bytes());
                  put(values, std::as_bytes(std::span(packed.values)));
                });
  tik.host_step("unpack it again", {{row_values, col_indices, values, zero_points}, {unpacked}},
                [&] { put(unpacked, unpack(packed).bytes()); });
  tik.reference(unpacked, {}, [&] {
    std::vector<double> expected = tik.values(weight).to_doubles();
    for (double& entry : expected) entry -= 128;
    return expected;
  });
}

}  // namespace

TIKSIM_KERNEL(bcsr_linear, tik) {
  tik.summary("a fully connected layer that quantizes its input and skips empty weight blocks");
  tik.remedies({});  // No parameter changes the schedule.
  const Index m = tiles::size_param(tik, "m", 64, "rows of x", {1, Index{1} << 20}, {{"x", -2}});
  const Index n =
      tiles::size_param(tik, "n", 1024, "output channels: rows of weight", {1, Index{1} << 20},
                        {{"weight", -2}, {"zero_points"}, {"weight_scales"}, {"bias"}});
  const Index k = tiles::size_param(tik, "k", 1024, "input channels", {1, kMaxDepth},
                                    {{"x", -1}, {"weight", -1}});
  const BlockShape block{tik.param("row_block_size", 16, "rows of a block", {1, Index{1} << 20}),
                         tik.param("col_block_size", 32, "its columns", {1, Index{1} << 20})};
  const DType index_type = tik.param("index_type", DType::u32, "of row_values and col_indices",
                                     {DType::u8, DType::u16, DType::u32});
  const double density = tik.param("density", 0.25, "the share of blocks kept in a random weight");
  if (density < 0 || density > 1) tik.refuse(fmt::format("density is {}; use 0 to 1", density));
  const Index spread =
      tik.param("zero_point_spread", 16, "how far random zero points lie from 128", {0, 127});
  const Index entries =
      round_up(n, std::max<Index>(16, block.rows)) * round_up(k, std::max<Index>(32, block.cols));
  if (entries > kMaxEntries) {
    tik.refuse(fmt::format("weight has {} entries in whole blocks, but at most {} are packed",
                           with_commas(entries), with_commas(kMaxEntries)));
  }
  require_sparse_layer(tik);

  const auto x = tik.input<float>("x", {m, k});
  const auto zero_points = tik.input<std::uint8_t>(
      "zero_points", {n},
      random_between(static_cast<double>(128 - spread), static_cast<double>(128 + spread)));
  const auto zeros = tik.values(zero_points).as<std::uint8_t>();
  const auto weight =
      tik.input<std::uint8_t>("weight", {n, k}, {.generate = [=](Array& array, Random& random) {
                                generate_weight(array, random, zeros, block, density);
                              }});
  const auto weight_scales = tik.input<float>("weight_scales", {n}, random_between(0.001, 0.002));
  const auto bias = tik.input<float>("bias", {n});
  const auto y = tik.output<float>("y", {m, n});
  const auto x_q = tik.output<std::uint8_t>("x_q", {m, k});
  require_finite(tik, x);

  const BlockCsr packed = pack(tik.values(weight).as<std::uint8_t>(), zeros, block);
  publish(tik, weight, zero_points, packed, index_type);
  const Layer layer{m, n, k, regroup(tik, weight, zero_points, packed), weight_scales, bias, y};
  const Index tile_rows = choose_tile_rows(tik, layer);
  tik.figure("stored_blocks", packed.blocks());
  tik.figure("max_index", max_index(packed));
  tik.figure("device_block", std::vector{layer.weights.block.rows, layer.weights.block.cols});
  tik.figure("device_blocks", layer.weights.blocks);
  tik.figure("fill", layer.weights.fill);

  launch_layer(tik, layer, launch_quantize(tik, x, x_q), tile_rows);

  tik.reference(x_q, {}, [&] { return expected_x_q(tik.values(x)); });
  tik.reference(y, {}, [&] {
    return expected_y(tik.values(x), tik.values(weight), tik.values(zero_points),
                      tik.values(weight_scales), tik.values(bias));
  });
  if (tik.computes_values()) {
    const Quantization chosen = quantization_of(tik.values(x));
    tik.figure("input_scale", double{chosen.scale});
    tik.figure("input_zero_point", Index{chosen.zero_point});
  }
}

}  // namespace tiksim::bcsr
