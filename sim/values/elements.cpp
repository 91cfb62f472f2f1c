#include "values/elements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "tiksim/error.hpp"
#include "values/simd.hpp"

namespace tiksim::values {
namespace {

struct Format {
  int fraction_bits;
  int exponent_bits;

  int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  std::uint32_t infinity() const { return ((1U << exponent_bits) - 1) << fraction_bits; }
  std::uint32_t sign(bool negative) const {
    return negative ? 1U << (exponent_bits + fraction_bits) : 0;
  }
};

Format format_of(DType type) {
  if (type == DType::f16) return {10, 5};
  return type == DType::bf16 ? Format{7, 8} : Format{23, 8};
}

/// Whether a magnitude that was cut to `kept` goes up by one. `lost` is what was cut off, as a
/// fraction of 2^64.
bool rounds_away(Round mode, bool negative, std::uint64_t kept, std::uint64_t lost) {
  constexpr std::uint64_t kHalf = std::uint64_t{1} << 63U;
  if (lost == 0) return false;
  // clang-format off
  switch (mode) {
    case Round::floor:     return negative;
    case Round::ceil:      return !negative;
    case Round::away_zero: return lost >= kHalf;
    case Round::to_zero:   return false;
    case Round::odd:       return kept % 2 == 0;
    default:               return lost > kHalf || (lost == kHalf && kept % 2 == 1);
  }
  // clang-format on
}

/// Rounds magnitude * 2^exponent.
Rounded round_scaled(bool negative, std::uint64_t magnitude, int exponent, Format format,
                     Round mode, bool saturates) {
  if (magnitude == 0) return {format.sign(negative), false};
  const int spare = std::countl_zero(magnitude);
  magnitude <<= spare;
  const int leading = exponent + 63 - spare;
  const int binade = std::max(leading, format.least_exponent());
  const int cut = 63 - format.fraction_bits + binade - leading;

  std::uint64_t kept = cut < 64 ? magnitude >> cut : 0;
  const std::uint64_t lost = cut <= 64 ? magnitude << (64 - cut) : 1;
  if (rounds_away(mode, negative, kept, lost)) ++kept;

  // The leading one, and any carry, run on into the exponent field.
  const std::uint64_t bits =
      (static_cast<std::uint64_t>(binade - format.least_exponent()) << format.fraction_bits) + kept;
  if (bits < format.infinity()) {
    return {format.sign(negative) | static_cast<std::uint32_t>(bits), false};
  }
  const bool to_infinity = !saturates && rounds_away(mode, negative, 1, ~std::uint64_t{0});
  return {format.sign(negative) | (format.infinity() - (to_infinity ? 0 : 1)), true};
}

}  // namespace

Rounded round_to_float(double value, DType type, Round mode, bool saturates) {
  const Format format = format_of(type);
  const bool negative = std::signbit(value);
  if (std::isnan(value)) {
    return {saturates ? 0 : format.infinity() | 1U << (format.fraction_bits - 1), false};
  }
  if (std::isinf(value)) {
    return {format.sign(negative) | (format.infinity() - (saturates ? 1 : 0)), false};
  }
  constexpr std::uint64_t kLeadingOne = std::uint64_t{1} << 52U;
  const auto bits = std::bit_cast<std::uint64_t>(std::abs(value));
  const auto field = static_cast<int>(bits >> 52U);
  return round_scaled(negative, bits % kLeadingOne + (field > 0 ? kLeadingOne : 0),
                      std::max(field, 1) - 1075, format, mode, saturates);
}

Rounded round_to_float(std::int64_t value, DType type, Round mode, bool saturates) {
  const auto bits = static_cast<std::uint64_t>(value);
  return round_scaled(value < 0, value < 0 ? -bits : bits, 0, format_of(type), mode, saturates);
}

double round_to_whole(double value, Round mode) {
  const double magnitude = std::abs(value);
  if (!(magnitude < 0x1p52)) return value;
  const auto kept = static_cast<std::int64_t>(magnitude);
  // Anything below 2^-64 must still count as lost.
  const double rest = (magnitude - static_cast<double>(kept)) * 0x1p63;
  const std::uint64_t lost =
      static_cast<std::int64_t>(rest) * 2ULL + (rest > 0 && rest < 1 ? 1 : 0);
  const bool away = rounds_away(mode, value < 0, kept, lost);
  return std::copysign(static_cast<double>(kept + (away ? 1 : 0)), value);
}

std::int64_t clamp_to(DType type, std::int64_t value) {
  const bool is_signed =
      type == DType::i8 || type == DType::i16 || type == DType::i32 || type == DType::i64;
  const Index width = std::min<Index>(8 * size_of(type) - (is_signed ? 1 : 0), 63);
  const auto most = static_cast<std::int64_t>((std::uint64_t{1} << width) - 1);
  return std::clamp<std::int64_t>(value, is_signed ? -most - 1 : 0, most);
}

std::int64_t clamp_to(DType type, double whole) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (std::isnan(whole)) return 0;
  if (std::abs(whole) < 0x1p63) return clamp_to(type, static_cast<std::int64_t>(whole));
  return clamp_to(type, whole < 0 ? Limits::min() : Limits::max());
}

std::uint64_t bits_of(const Immediate& value, DType type) {
  if (is_float(type)) return round_to_float(value.real, type, Round::none, false).bits;
  return value.is_integer ? value.integer : clamp_to(type, round_to_whole(value.real, Round::none));
}

float float_of(const Immediate& value, DType type) {
  const std::uint64_t bits = bits_of(value, type);
  float result = 0;
  simd().widen(reinterpret_cast<const std::byte*>(&bits), type, 1, &result);
  return result;
}

void refuse_type(std::string_view op, DType type) {
  throw RequestError(
      fmt::format("the chip lists {} for {}, but no such arithmetic is modelled. Remove it from "
                  "the chip file",
                  name_of(type), op));
}

}  // namespace tiksim::values
