#include "quant/encoding.hpp"

#include <bit>
#include <cmath>

namespace tiksim::quant {
namespace {

/// Sums of i8 products stay within i32 for twice this depth.
constexpr Index kDeepestIntegerRun = 65536;
/// Each run leaves the cube to be scaled, so on shorter ones a 16-bit type is faster than i8.
constexpr Index kShortestWorthwhileRun = 512;
/// Within this, the product of two scales is a normal f32.
constexpr double kLargestScale = 0x1p60;

/// A set of numbers, by what it takes to hold them.
struct Spread {
  double least = 0;
  double most = 0;
  int lowest_bit = 128;  ///< Each is a multiple of 2^lowest_bit,
  int bits = 0;          ///< with at most this many significant.

  void add(float value) {
    if (value == 0) return;
    const auto raw = std::bit_cast<std::uint32_t>(std::abs(value));
    const int field = static_cast<int>(raw >> 23U);
    const std::uint32_t significand = (raw & 0x7FFFFFU) | (field > 0 ? 0x800000U : 0);
    const int zeros = std::countr_zero(significand);
    least = std::min<double>(least, value);
    most = std::max<double>(most, value);
    lowest_bit = std::min(lowest_bit, std::max(field, 1) - 150 + zeros);
    bits = std::max(bits, static_cast<int>(std::bit_width(significand)) - zeros);
  }

  /// The largest scale that loses none of `other`'s low bits.
  double scale_for(const Spread& other) const {
    return std::ldexp(1.0, other.lowest_bit - lowest_bit);
  }
  bool holds(const Spread& other, double scale) const {
    return other.bits <= bits && scale <= scale_for(other) && other.least >= least * scale &&
           other.most <= most * scale;
  }
};

/// Up to 2^bits - 1 steps either way, of any size from 2^lowest_bit to 2^highest_step.
Spread signed_steps(int bits, int lowest_bit, int highest_step) {
  const double most = std::ldexp(std::ldexp(1.0, bits) - 1, highest_step);
  return {-most, most, lowest_bit, bits};
}

Spread spread_of(DType type) {
  if (type == DType::i8) return {-128, 127, 0, 7};
  if (type == DType::f16) return signed_steps(11, -24, 5);
  return type == DType::bf16 ? signed_steps(8, -133, 120) : signed_steps(24, -149, 104);
}

/// All that a format can give; in one block, if it has blocks.
Spread spread_of(const Format& format) {
  const int bits = format.mantissa_width();
  const Exponents range(format, format.exponent_bias);
  switch (format.family) {
    case Family::integer: {
      Spread spread = signed_steps(bits, -format.frac_width, -format.frac_width);
      spread.least = -std::ldexp(1.0, bits - format.frac_width);
      return spread;
    }
    case Family::binary:
    case Family::ternary:
      return signed_steps(1, 0, 0);
    case Family::minifloat_denorm:
      return signed_steps(bits, range.min - bits, range.max - bits);
    case Family::minifloat_ieee:
    case Family::block_minifloat:
      return signed_steps(bits + 1, range.min + 1 - bits, range.max - bits);
    case Family::log:
    case Family::block_log:
      return signed_steps(1, range.min, range.max);
    case Family::block_fp:
      return signed_steps(bits, 0, 0);
    default:
      return spread_of(DType::f32);
  }
}

/// The finest part of an operand that may have a scale of its own.
enum class Scaled : std::uint8_t { never, by_tensor, by_block };

/// Whether the type suits the format, whatever the values. So time follows the format, and not the
/// luck of one tensor.
bool suits(DType type, Scaled scaled, const Format& format) {
  const Spread room = spread_of(type);
  const Spread wanted = spread_of(format);
  // Where the range is f32's, or each block moves it, only the values can tell whether it serves.
  if (type == DType::bf16 || (type == DType::f16 && format.has_blocks()))
    return wanted.bits <= room.bits;
  return room.holds(wanted, scaled == Scaled::never ? 1 : room.scale_for(wanted));
}

class Encoder {
 public:
  explicit Encoder(const Quantized& operand)
      : format_(operand.format),
        shape_(operand.values.shape()),
        values_(operand.values.as<float>()) {
    if (operand.on_device) {
      whole_ = spread_of(format_);
    } else {
      for (const float value : values_) whole_.add(value);
    }
  }

  /// As few as will do.
  std::optional<Scales> scales(DType type, Scaled scaled) const {
    const Blocks one = Blocks::one_for_all(shape_);
    if (spread_of(type).holds(whole_, 1)) return Scales{one, {1}};
    if (scaled == Scaled::never) return std::nullopt;
    if (format_.scaled) return scales_by(type, {shape_, {-1, -1}});
    if (const auto factor = scale_of(type, whole_)) return Scales{one, {*factor}};
    if (scaled == Scaled::by_tensor || !format_.has_blocks()) return std::nullopt;
    return scales_by(type, {shape_, format_.block_size});
  }

 private:
  std::optional<float> scale_of(DType type, const Spread& spread) const {
    if (spread.bits == 0) return 1;
    const Spread room = spread_of(type);
    // The codes of a scaled format are -1, 0 and 1.
    const double scale =
        format_.scaled ? std::max(-spread.least, spread.most) : room.scale_for(spread);
    if (scale > kLargestScale || scale < 1 / kLargestScale) return std::nullopt;
    if (!format_.scaled && !room.holds(spread, scale)) return std::nullopt;
    return static_cast<float>(scale);
  }

  std::optional<Scales> scales_by(DType type, const Blocks& blocks) const {
    std::vector<Spread> spreads(blocks.count());
    blocks.for_each([&](Index block, Index flat) { spreads[block].add(values_[flat]); });
    Scales scales{blocks, {}};
    for (const Spread& spread : spreads) {
      const std::optional<float> factor = scale_of(type, spread);
      if (!factor) return std::nullopt;
      scales.factors.push_back(*factor);
    }
    return scales;
  }

  const Format& format_;
  const Shape& shape_;
  std::span<const float> values_;
  Spread whole_;
};

std::optional<Encoding> encode(DType type, Scaled scaled, const Encoder& x, const Encoder& y,
                               Index k) {
  std::optional<Scales> of_x = x.scales(type, scaled);
  std::optional<Scales> of_y = of_x ? y.scales(type, scaled) : std::nullopt;
  if (!of_y) return std::nullopt;
  Encoding encoding{type, std::move(*of_x), std::move(*of_y), {0}};
  const Shape periods{encoding.x.uniform() ? k : encoding.x.blocks.width(),
                      encoding.y.uniform() ? k : encoding.y.blocks.height(),
                      type == DType::i8 ? kDeepestIntegerRun : k};
  while (encoding.cuts.back() < k) {
    Index next = k;
    for (const Index period : periods)
      next = std::min(next, round_up(encoding.cuts.back() + 1, period));
    encoding.cuts.push_back(next);
  }
  return encoding;
}

}  // namespace

Encoding narrowest_encoding(const Quantized& x, const Quantized& y) {
  using enum DType;
  const Encoder for_x(x);
  const Encoder for_y(y);
  const Index k = x.values.shape().back();
  // Of two types of one size, the one that needs no scale leaves the vector cores out.
  for (const auto& [type, scaled] : {std::pair(i8, Scaled::by_block),
                                     {f16, Scaled::never},
                                     {bf16, Scaled::never},
                                     {f16, Scaled::by_tensor}}) {
    if (!suits(type, scaled, x.format) || !suits(type, scaled, y.format)) continue;
    std::optional<Encoding> encoding = encode(type, scaled, for_x, for_y, k);
    if (encoding && encoding->runs() <= ceil_div(k, kShortestWorthwhileRun))
      return std::move(*encoding);
  }
  return encode(f32, Scaled::never, for_x, for_y, k).value();
}

std::optional<Encoding> encoding_in(DType type, const Quantized& x, const Quantized& y) {
  return encode(type, Scaled::by_block, Encoder(x), Encoder(y), x.values.shape().back());
}

Array codes_of(DType type, const Array& values, const Scales& scales) {
  Array codes(type, values.shape());
  const std::span<const float> from = values.as<float>();
  with_type(type, [&]<class T>(T) {
    const std::span<T> to = codes.as<T>();
    scales.blocks.for_each([&](Index block, Index flat) {
      to[flat] = static_cast<T>(from[flat] / scales.factors[block]);
    });
  });
  return codes;
}

}  // namespace tiksim::quant
