#include "mbconv/block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "tiksim/tiles/sizes.hpp"

namespace tiksim::mbconv {
namespace {

constexpr Range kSide{1, 32767};
constexpr Range kChannels{1, 16384};
constexpr Range kWidth{8, 16, 8};
constexpr Range kScale{-64, 64};
constexpr Index kMaxShift = 30;

// By default a tensor's scale lets it reach 2 to this power, and a random one does.
constexpr Index kInputRange = 1;
constexpr Index kGainRange = 1;
constexpr Index kOffsetRange = -1;
constexpr Index kOutputRange = 3;

/// Keeps the spread of a sum near 1, however many terms it has.
Index filter_range(const Stage& stage) { return -stage.depth() / 2; }

void declare_geometry(Tik& tik, Block& block) {
  Sweep& down = block.down;
  Sweep& across = block.across;
  block.images = tiles::size_param(tik, "n", 1, "images", kSide, {{"a", -4}});
  down.size = tiles::size_param(tik, "h", 56, "the height of an image", kSide, {{"a", -3}});
  across.size = tiles::size_param(tik, "w", 56, "its width", kSide, {{"a", -2}});
  const Index cin =
      tiles::size_param(tik, "cin", 24, "input channels", kChannels, {{"a", -1}, {"f1", -2}});
  const Index ct =
      tiles::size_param(tik, "ct", std::min(6 * cin, kChannels.max), "expanded ones", kChannels,
                        {{"f1", -1}, {"f2", -3}, {"f3", -2}, {"w1"}, {"w2"}});
  const Index cout =
      tiles::size_param(tik, "cout", cin, "output channels", kChannels, {{"f3", -1}, {"w3"}});
  down.filter = tiles::size_param(tik, "hf", 3, "the height of the depthwise filter; odd", {1, 255},
                                  {{"f2", -2}});
  across.filter =
      tiles::size_param(tik, "wf", down.filter, "its width; odd", {1, 255}, {{"f2", -1}});
  block.stages = {Stage{cin, ct}, Stage{down.filter * across.filter, ct}, Stage{ct, cout, false}};
  if (block.depthwise().terms % 2 == 0) {
    tik.refuse(fmt::format("the filter is {} x {}, but hf and wf must be odd", down.filter,
                           across.filter));
  }
  tiles::declare_stride(tik, down, across, kSide.max);
  tiles::declare_padding(tik, down, across, kSide.max, "zeros round the expanded image");
}

void require_shifts(const Tik& tik, const Stage& stage, Index number) {
  const auto require = [&](Index shift, std::string_view what, const std::string& scales) {
    if (std::abs(shift) <= kMaxShift) return;
    tik.refuse(fmt::format(
        "stage {} would shift its {} {} by {} bits, but 32-bit arithmetic allows {}. Check {} and "
        "profile_scales",
        number, what, shift > 0 ? "right" : "left", std::abs(shift), kMaxShift, scales));
  };
  require(stage.sum_shift, "sum",
          number == 1 ? "scale_a, scale_f1" : fmt::format("scale_f{}", number));
  require(stage.offset_shift, "offset", fmt::format("scale_b{}", number));
  require(stage.result_shift, "result",
          fmt::format("scale_w{}{}", number, stage.relu6 ? "" : ", scale_c"));
  if (stage.relu6 && stage.six == 0) {
    tik.refuse(
        fmt::format("after its gain, stage {0} counts in steps of 2^{1}, too coarse for ReLU6. "
                    "Lower scale_w{0} or its entry of profile_scales by {1}",
                    number, stage.output.scale - stage.result_shift));
  }
}

/// Floats accept these parameters too, so that one sweep can cover both kinds.
void declare_formats(Tik& tik, Block& block, bool fixed) {
  const Index usual = tik.param("bits", 8, "the width of every tensor that has none given", kWidth);
  const auto format = [&](const std::string& tensor, Index range) {
    const Index bits = tik.param("bits_" + tensor, usual, "the width of " + tensor, kWidth);
    const Index scale = tik.param("scale_" + tensor, range + 1 - bits,
                                  "an integer q in it stands for q x 2^scale", kScale);
    return fixed ? Format{bits, scale} : Format{};
  };
  block.stages[0].input = format("a", kInputRange);
  for (Index number = 1; Stage & stage : block.stages) {
    const std::string suffix = std::to_string(number++);
    stage.filter = format("f" + suffix, filter_range(stage));
    stage.gain = format("w" + suffix, kGainRange);
    stage.offset = format("b" + suffix, kOffsetRange);
  }
  block.stages[2].output = format("c", kOutputRange);
  const auto profile = tik.list_param("profile_scales", {-12, -12, -12},
                                      "of each stage's sum + offset, as a 16-bit number", kScale);
  if (profile.size() != 3) tik.refuse("profile_scales takes three values, one for each stage");

  for (Index i = 0; fixed && i < 3; ++i) {
    if (i > 0) block.stages[i].input = block.stages[i - 1].output;
    derive(block.stages[i], profile[i]);
    require_shifts(tik, block.stages[i], i + 1);
  }
}

/// A random one runs from `least` times its largest value to that value.
Gm<> declare_input(Tik& tik, const std::string& name, const Shape& shape, Format format,
                   Index range, double least = -1) {
  const bool floats = is_float(format.dtype());
  const double limit = std::ldexp(1, static_cast<int>(floats ? range : format.bits - 1));
  return tik.input(format.dtype(), name, shape, {.generate = [=](Array& array, Random& random) {
                     random.fill(array, least * limit, floats ? limit : limit - 1);
                   }});
}

}  // namespace

Index Stage::depth() const {
  return static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(terms - 1)));
}

void derive(Stage& stage, Index profile_scale) {
  const Index sum_bits = std::max(stage.input.bits, stage.filter.bits);
  const Index result_bits = std::max(sum_bits, stage.gain.bits);
  const Index before_gain = profile_scale + 16 - sum_bits;
  const Index after_gain = before_gain + stage.gain.scale;
  if (stage.relu6) {
    stage.output = {result_bits, 4 - result_bits};
    // A ceiling beyond 32 bits clips nothing.
    const Index six = after_gain > 0 ? 0 : Index{6} << std::min<Index>(-after_gain, 32);
    stage.six = std::min<Index>(six, std::numeric_limits<std::int32_t>::max());
  }
  stage.working_bits = 2 * result_bits;
  stage.sum_shift = before_gain - (stage.input.scale + stage.filter.scale + stage.depth());
  stage.offset_shift = before_gain - stage.offset.scale;
  stage.result_shift = stage.output.scale - after_gain;
}

Block declare_block(Tik& tik) {
  Block block;
  const std::optional<TensorForm> image = tik.given("a");
  const std::string kind = tik.param("kind", image && is_float(image->dtype) ? "float" : "fixed",
                                     "the arithmetic", {"fixed", "float"});
  const std::string sum = tik.param(
      "sum", "tree", "SeeDot's tree on the vector unit, or exact with the 1x1 stages on the cube",
      {"tree", "exact"});
  block.exact = sum == "exact";
  declare_geometry(tik, block);
  block.saturate = tik.param("saturate", false, "clip c to its width; false wraps");
  declare_formats(tik, block, kind == "fixed");
  return block;
}

Tensors declare_tensors(Tik& tik, const Block& block) {
  Tensors tensors;
  const Stage& expand = block.expand();
  tensors.a =
      declare_input(tik, "a", {block.images, block.down.size, block.across.size, expand.terms},
                    expand.input, kInputRange);
  for (Index i = 0; i < 3; ++i) {
    const Stage& stage = block.stages[i];
    const std::string suffix = std::to_string(i + 1);
    const Shape filter = i == 1 ? Shape{stage.channels, block.down.filter, block.across.filter}
                                : Shape{stage.terms, stage.channels};
    tensors.stages[i] = {
        declare_input(tik, "f" + suffix, filter, stage.filter, filter_range(stage)),
        declare_input(tik, "w" + suffix, {stage.channels}, stage.gain, kGainRange, 0.5),
        declare_input(tik, "b" + suffix, {stage.channels}, stage.offset, kOffsetRange)};
  }
  tensors.c = tik.output(
      block.project().output.dtype(), "c",
      {block.images, block.down.outputs(), block.across.outputs(), block.project().channels});
  return tensors;
}

}  // namespace tiksim::mbconv
