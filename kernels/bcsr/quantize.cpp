#include "bcsr/quantize.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "tiksim/tiles.hpp"

namespace tiksim::bcsr {
namespace {

using namespace tiles;

constexpr Index kPiece = 8192;  // Elements of x in UB at a time.
constexpr Index kLanes = lanes_of(DType::f32);
/// A range is a block of maxima of x, and a block of maxima of -x.
constexpr Index kRangeSize = 16;
constexpr Index kChoiceCycles = 150;  // Assumed: some 25 dependent operations.

/// Calls `use` with each piece of this core's share of x, in UB, and the piece's place.
void for_each_piece(Core& core, const Gm<float>& x,
                    const std::function<void(Ub<float>, Extent)>& use) {
  const Extent own = share(x.size(), core.block_idx(), core.block_num(), 2 * kLanes);
  core.for_range(0, ceil_div(own.size, kPiece), {.thread_num = 2}, [&](Index i) {
    const Extent piece{own.begin + i * kPiece, std::min(kPiece, own.size - i * kPiece)};
    const auto values = core.ub<float>("x_ub", {kPiece});
    copy(core, row_major(values, 1, piece.size), row_major(x[piece.begin], 1, piece.size));
    use(values, piece);
  });
}

void find_range(Core& core, const Gm<float>& x, const Gm<float>& range) {
  const auto extremes = core.ub<float>("extremes", {2, kLanes});
  const Ub<float> highs = extremes(0);
  const Ub<float> lows = extremes(1);
  fill(core, extremes, 0, 2 * kLanes);
  for_each_piece(core, x, [&](Ub<float> values, Extent piece) {
    for_each_run(piece.size, DType::f32, [&](const Run& run) {
      const BinaryArgs running{.mask = run.mask, .repeat = run.repeat, .dst_rep = 0, .src1_rep = 0};
      core.vmax(highs, values[run.first], highs, running);
      core.vmin(lows, values[run.first], lows, running);
    });
  });
  const auto found = core.ub<float>("range", {kRangeSize});
  core.vmuls(lows, lows, -1, {});
  core.vcgmax(found, extremes, {.repeat = 2});
  copy_flat(core, range, found, kRangeSize);
}

void quantize(Core& core, const Gm<float>& x, const Gm<std::uint8_t>& x_q,
              const QuantizedInput& input) {
  const Scalar<Quantization> chosen = read_quantization(core, input.ranges);
  const Immediate inverse = chosen.map([](Quantization q) { return 1 / q.scale; });
  const Immediate zero_point = chosen.map([](Quantization q) { return q.zero_point; });

  for_each_piece(core, x, [&](Ub<float> values, Extent piece) {
    const Index count = piece.size;
    const auto levels = core.ub<half>("levels", {kPiece});  // f16 holds them exactly.
    lanewise(core, &Core::vmuls, values, values, inverse, count);
    convert(core, values, values, count, Round::round);
    convert(core, levels, values, count);

    const auto store = [&](const Gm<>& to, Ub<> bytes, Immediate offset) {
      lanewise(core, &Core::vadds, levels, levels, offset, count);
      convert(core, bytes, levels, count);  // Saturates.
      copy(core, row_major(to[piece.begin], 1, count), row_major(bytes, 1, count));
    };
    const auto bytes = core.ub<std::uint8_t>("bytes", {2, kPiece});
    store(x_q, bytes(0), zero_point);
    store(input.values, bytes(1).reinterpret<std::int8_t>(), -128);
  });
}

}  // namespace

Quantization choose_quantization(float low, float high) {
  constexpr float kSmallestScale = 6.1e-5F;
  double scale = (static_cast<double>(high) - low) / 255;
  if (std::isinf(1 / static_cast<float>(scale))) scale = 0.1;
  if (scale < kSmallestScale) {
    if (low == 0) {
      high = 255 * kSmallestScale;
    } else if (high == 0) {
      low = -255 * kSmallestScale;
    } else {
      const float widening = kSmallestScale / static_cast<float>(scale);
      low *= widening;
      high *= widening;
    }
    scale = kSmallestScale;
  }
  const double below = -low / scale;
  const double above = high / scale;
  const double zero = -below < 255 - above ? below : 255 - above;
  return {static_cast<float>(scale), static_cast<int>(std::lrint(std::clamp(zero, 0.0, 255.0)))};
}

Scalar<Quantization> read_quantization(Core& core, const Gm<float>& ranges, Source at) {
  const Scope frame = core.frame(at);
  const auto all = core.ub<float>("ranges_ub", ranges.shape());
  const auto widest = core.ub<float>("widest", {kRangeSize});
  copy_flat(core, all, ranges, ranges.size());
  fill(core, widest, 0, kRangeSize);
  for (Index done = 0; done < ranges.shape()[0]; done += kMaxRepeat) {
    core.vmax(widest, all(done), widest,
              {.mask = kRangeSize,
               .repeat = std::min(kMaxRepeat, ranges.shape()[0] - done),
               .dst_rep = 0,
               .src0_rep = 2,
               .src1_rep = 0});
  }
  core.vcgmax(all, widest, {.mask = kRangeSize});
  const Scalar<std::uint64_t> both = core.read(all.reinterpret<std::uint64_t>());
  core.scalar_work(kChoiceCycles);
  return both.map([](std::uint64_t word) {
    const auto [high, negated_low] = std::bit_cast<std::array<float, 2>>(word);
    return choose_quantization(-negated_low, high);
  });
}

QuantizedInput launch_quantize(Tik& tik, const Gm<float>& x, const Gm<std::uint8_t>& x_q) {
  const Index blocks = std::min(tik.chip().vector_cores, ceil_div(x.size(), kPiece));
  const QuantizedInput input{tik.workspace<std::int8_t>("x_signed", x.shape()),
                             tik.workspace<float>("ranges", {blocks, kRangeSize})};
  tik.launch(Unit::vector, blocks, [&](Core& core) {
    find_range(core, x, input.ranges(core.block_idx()));
    if (blocks > 1) core.block_barrier();
    quantize(core, x, x_q, input);
  });
  return input;
}

}  // namespace tiksim::bcsr
