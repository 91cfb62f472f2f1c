#include "quant/definitions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tiksim::quant {
namespace {

/// The original works in f32, so the definitions say where it rounds.
double single(double value) { return static_cast<float>(value); }
double exponent_of(double size) { return single(std::log2(size)); }

/// The values `step` times each whole number from `first` to `last`.
struct Ladder {
  double step, first, last;

  /// A tie goes to the even rung. Rungs that start at a hidden one are counted from there.
  double nearest(double value) const {
    const double below = std::floor(value / step);
    const double past = value / step - below;
    const bool odd = std::fmod(below - std::max(first, 0.0), 2) != 0;
    return at(past > 0.5 || (past == 0.5 && odd) ? below + 1 : below);
  }
  double at(double rung) const { return step * std::clamp(rung, first, last); }
};

/// Fractions of `bits` bits of 2^exponent, from 0 or from a hidden one.
Ladder fractions(double exponent, int bits, bool hidden_one) {
  const double rungs = std::exp2(bits);
  return {std::exp2(exponent - bits), hidden_one ? rungs : 0, (hidden_one ? 2 * rungs : rungs) - 1};
}

/// `shared` is the exponent of a block in block_fp, and otherwise the bias.
double held_element(const Format& format, double value, double shared) {
  const auto in_range = [&](double exponent) {
    return std::clamp(exponent, -shared, std::exp2(format.exponent_width) - 1 - shared);
  };
  if (format.family == Family::integer) {
    const Ladder ladder{std::exp2(-format.frac_width), -std::exp2(format.width - 1),
                        single(std::exp2(format.width - 1) - 1)};
    return format.rounds_down ? ladder.at(std::floor(value / ladder.step)) : ladder.nearest(value);
  }
  if (format.family == Family::log || format.family == Family::block_log) {
    const double nudge = single(single(std::exp2(-shared)) * 0.1F);
    const double power =
        std::exp2(in_range(std::nearbyint(exponent_of(single(std::abs(value) + nudge)))));
    return value == -nudge ? 0 : std::copysign(power, value + nudge);
  }

  const double size = std::abs(value);
  if (size <= 1e-8F) return value;
  const double nudged = single(size + 1e-9F);
  const int bits = format.mantissa_width();
  if (format.family == Family::block_fp)
    return std::copysign(fractions(shared, bits, false).nearest(nudged), value);
  if (format.family == Family::minifloat_denorm) {
    return std::copysign(
        fractions(in_range(std::ceil(exponent_of(nudged))), bits, false).nearest(size), value);
  }
  const double exponent = in_range(std::floor(exponent_of(nudged)));
  const bool normal = exponent > -shared;
  const Ladder ladder = fractions(normal ? exponent : exponent + 1, bits, normal);
  return std::copysign(ladder.nearest(size), value);
}

double shared_by_block(const Format& format, double peak) {
  const double top = std::exp2(format.exponent_width) - 1;
  if (format.family == Family::block_fp) {
    return std::clamp<double>(std::ceil(exponent_of(peak)), -format.exponent_bias,
                              top - format.exponent_bias);
  }
  const double bias = format.family == Family::block_log ? top - std::ceil(exponent_of(peak))
                                                         : std::floor(exponent_of(peak));
  return std::clamp(bias, 0.0, std::exp2(format.exponent_bias_width) - 1);
}

void hold_in_blocks(const Format& format, const Shape& shape, std::vector<double>& values) {
  const Index rows = shape[shape.size() - 2];
  const Index cols = shape.back();
  const Shape& size = format.block_size;
  const Index height = size.size() > 1 && size[size.size() - 2] > 0 ? size[size.size() - 2] : rows;
  const Index width = size.back() > 0 ? size.back() : cols;
  // A block goes by the place of its first element.
  const auto corner_of = [&](Index flat) {
    return flat - flat / cols % rows % height * cols - flat % cols % width;
  };

  std::vector<double> peaks(values.size());
  for (Index flat = 0; flat < std::ssize(values); ++flat) {
    peaks[corner_of(flat)] = std::max(peaks[corner_of(flat)], std::abs(values[flat]));
  }
  const double least =
      std::accumulate(peaks.begin(), peaks.end(), 0.0, [](double so_far, double peak) {
        return so_far == 0 || (peak > 0 && peak < so_far) ? peak : so_far;
      });
  for (Index flat = 0; flat < std::ssize(values); ++flat) {
    double& entry = peaks[corner_of(flat)];
    if (corner_of(flat) == flat)
      entry = shared_by_block(format, entry > 0 ? entry : least > 0 ? least : 1);
    values[flat] = held_element(format, values[flat], entry);
  }
}

/// Binary and ternary values depend on the mean size in their group.
void hold_as_signs(const Format& format, std::span<double> group, std::span<const double> draws) {
  if (format.stochastic) {
    for (double& value : group) value = std::clamp(single(value + 1) / 2, 0.0, 1.0);
  }
  const auto total_above = [&](double threshold, const auto& term) {
    double total = 0;
    for (const double value : group) total += std::abs(value) > threshold ? term(value) : 0;
    return single(total);
  };
  const auto size_of_value = [](double value) { return std::abs(value); };
  const double count = single(static_cast<double>(group.size()));
  const double total = total_above(0, size_of_value);
  if (format.family == Family::binary) {
    for (std::size_t i = 0; i < group.size(); ++i) {
      if (format.scaled) {
        group[i] = group[i] > 0 ? single(total / count) : 0;
      } else {
        group[i] = group[i] < (format.stochastic ? draws[i] : 0) ? -1 : 1;
      }
    }
    return;
  }
  const double threshold = single(single(0.75 * total) / count);
  const double level = format.scaled ? total_above(threshold, size_of_value) /
                                           total_above(threshold, [](double) { return 1.0; })
                                     : 1;
  for (double& value : group)
    value = std::abs(value) <= threshold ? 0 : std::copysign(level, value);
}

}  // namespace

std::vector<double> held_as(const Format& format, const Shape& shape, std::vector<double> values,
                            std::span<const double> draws) {
  if (format.family == Family::binary || format.family == Family::ternary) {
    const std::size_t size = values.size() / (shape.size() > 2 ? shape[0] : 1);
    for (std::size_t first = 0; first < values.size(); first += size) {
      hold_as_signs(format, std::span(values).subspan(first, size),
                    draws.subspan(std::min(first, draws.size())));
    }
  } else if (format.has_blocks()) {
    hold_in_blocks(format, shape, values);
  } else if (format.family != Family::unquantized) {
    for (double& value : values) value = held_element(format, value, format.exponent_bias);
  }
  std::ranges::transform(values, values.begin(), single);
  return values;
}

}  // namespace tiksim::quant
