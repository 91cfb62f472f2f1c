// Every step is rounded to f32, as in the original: the small offsets vanish beside large values,
// and change the results for small ones.
#include "quant/quantize.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "quant/blocks.hpp"

namespace tiksim::quant {
namespace {

constexpr float kOffset = 1e-9F;

/// Not the exponent field: a few ulps away from 2^k, it still gives k.
float lg(float value) { return static_cast<float>(std::log2(static_cast<double>(value))); }

float power_of_two(int exponent) { return std::ldexp(1.0F, exponent); }

/// For a whole number, or an infinity.
int clipped(float whole, int low, int high) {
  return static_cast<int>(std::clamp(whole, static_cast<float>(low), static_cast<float>(high)));
}

/// A mantissa that rounds past its largest code does not carry into the exponent.
float mantissa_code(float exact, int bits) {
  return std::clamp(std::rint(exact), 0.0F, power_of_two(bits) - 1);
}

float signed_or_tiny(float value, float magnitude) {
  return std::abs(value) <= kTiny ? value : std::copysign(magnitude, value);
}

float to_integer(float value, const Format& format) {
  const float steps = std::ldexp(value, format.frac_width);
  const float limit = power_of_two(format.width - 1);
  const float code = format.rounds_down ? std::floor(steps) : std::rint(steps);
  return std::ldexp(std::clamp(code, -limit, limit - 1), -format.frac_width);
}

/// A fraction of `bits` bits, below one, times 2^exponent.
float to_fraction(float magnitude, int exponent, int bits) {
  return std::ldexp(mantissa_code(std::ldexp(magnitude, bits - exponent), bits), exponent - bits);
}

float to_minifloat_denorm(float value, Exponents range, int bits) {
  const int exponent = clipped(std::ceil(lg(std::abs(value) + kOffset)), range.min, range.max);
  return signed_or_tiny(value, to_fraction(std::abs(value), exponent, bits));
}

float to_minifloat_ieee(float value, Exponents range, int bits) {
  const int exponent = clipped(std::floor(lg(std::abs(value) + kOffset)), range.min, range.max);
  if (exponent == range.min)
    return signed_or_tiny(value, to_fraction(std::abs(value), exponent + 1, bits));
  const float hidden = power_of_two(bits);
  const float code = mantissa_code(std::ldexp(std::abs(value), bits - exponent) - hidden, bits);
  return signed_or_tiny(value, std::ldexp(hidden + code, exponent - bits));
}

float to_log(float value, Exponents range) {
  const float offset = power_of_two(range.min) * 0.1F;
  if (value == -offset) return 0;
  const int exponent = clipped(std::rint(lg(std::abs(value) + offset)), range.min, range.max);
  return std::copysign(power_of_two(exponent), value + offset);
}

/// The sum and count of the magnitudes above `threshold`. The sum is rounded once.
std::pair<float, float> magnitudes_above(std::span<const float> group, float threshold) {
  double sum = 0;
  Index count = 0;
  for (const float value : group) {
    if (std::abs(value) <= threshold) continue;
    sum += std::abs(value);
    ++count;
  }
  return {static_cast<float>(sum), static_cast<float>(count)};
}

void to_binary(std::span<float> group, const Format& format, std::span<const float> draws) {
  if (format.stochastic) {
    for (float& value : group) value = std::clamp((value + 1) / 2, 0.0F, 1.0F);
  }
  if (format.scaled) {
    const float mean = magnitudes_above(group, 0).first / static_cast<float>(group.size());
    for (float& value : group) value = value > 0 ? mean : 0;
    return;
  }
  for (std::size_t i = 0; i < group.size(); ++i)
    group[i] = group[i] >= (format.stochastic ? draws[i] : 0) ? 1 : -1;
}

void to_ternary(std::span<float> group, const Format& format) {
  const float threshold =
      0.75F * magnitudes_above(group, 0).first / static_cast<float>(group.size());
  const auto [sum, count] = magnitudes_above(group, threshold);
  const float level = format.scaled && count > 0 ? sum / count : 1;
  for (float& value : group) value = std::abs(value) > threshold ? std::copysign(level, value) : 0;
}

/// A matrix is one group. In a batch, each index of the first axis is one.
void quantize_groups(const Format& format, const Shape& shape, std::span<float> values,
                     std::span<const float> draws) {
  const std::size_t size = values.size() / (shape.size() > 2 ? shape[0] : 1);
  for (std::size_t first = 0; first < values.size(); first += size) {
    if (format.family == Family::ternary) {
      to_ternary(values.subspan(first, size), format);
    } else {
      to_binary(values.subspan(first, size), format, draws.empty() ? draws : draws.subspan(first));
    }
  }
}

/// The largest magnitude in each block. A block of zeros borrows the least of the others'.
std::vector<float> block_peaks(const Blocks& blocks, std::span<const float> values) {
  std::vector<float> peaks(blocks.count());
  blocks.for_each([&](Index block, Index flat) {
    peaks[block] = std::max(peaks[block], std::abs(values[flat]));
  });
  float least = std::numeric_limits<float>::infinity();
  for (const float peak : peaks) {
    if (peak > 0) least = std::min(least, peak);
  }
  std::ranges::replace(peaks, 0.0F, std::isinf(least) ? 1.0F : least);
  return peaks;
}

/// What a block's elements share: in block_fp their exponent, otherwise its bias.
int shared_field(const Format& format, float peak) {
  if (format.family == Family::block_fp) {
    const Exponents range(format, format.exponent_bias);
    return clipped(std::ceil(lg(peak)), range.min, range.max);
  }
  const float bias = format.family == Family::block_minifloat
                         ? std::floor(lg(peak))
                         : power_of_two(format.exponent_width) - 1 - std::ceil(lg(peak));
  return clipped(bias, 0, (1 << format.exponent_bias_width) - 1);
}

/// `field` is the block's shared one, or else the format's bias.
float rounded(float value, const Format& format, int field) {
  const int bits = format.mantissa_width();
  switch (format.family) {
    case Family::integer:
      return to_integer(value, format);
    case Family::minifloat_denorm:
      return to_minifloat_denorm(value, {format, field}, bits);
    case Family::minifloat_ieee:
    case Family::block_minifloat:
      return to_minifloat_ieee(value, {format, field}, bits);
    case Family::log:
    case Family::block_log:
      return to_log(value, {format, field});
    case Family::block_fp:
      return signed_or_tiny(value, to_fraction(std::abs(value) + kOffset, field, bits));
    default:
      return value;
  }
}

}  // namespace

void quantize(const Format& format, const Shape& shape, std::span<float> values,
              std::span<const float> draws) {
  if (format.family == Family::binary || format.family == Family::ternary)
    return quantize_groups(format, shape, values, draws);
  if (!format.has_blocks()) {
    for (float& value : values) value = rounded(value, format, format.exponent_bias);
    return;
  }
  const Blocks blocks(shape, format.block_size);
  std::vector<int> fields;
  for (const float peak : block_peaks(blocks, values)) fields.push_back(shared_field(format, peak));
  blocks.for_each([&](Index block, Index flat) {
    values[flat] = rounded(values[flat], format, fields[block]);
  });
}

}  // namespace tiksim::quant
