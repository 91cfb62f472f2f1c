#include "tiksim/memory/element.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>

namespace tiksim {
namespace {

struct DTypeNames {
  std::string_view brief;
  std::string_view full;
};

constexpr std::array<DTypeNames, kDTypes.size()> kDTypeNames{{
    {"f16", "float16"},
    {"bf16", "bfloat16"},
    {"f32", "float32"},
    {"f64", "float64"},
    {"i4", "int4"},
    {"i8", "int8"},
    {"u8", "uint8"},
    {"i16", "int16"},
    {"u16", "uint16"},
    {"i32", "int32"},
    {"u32", "uint32"},
    {"i64", "int64"},
    {"u64", "uint64"},
}};

/// The nearest 16-bit float with `Fraction` fraction bits, ties to even.
template <int Fraction>
std::uint16_t encode_float16(double value) {
  constexpr int kBias = (1 << (14 - Fraction)) - 1;
  constexpr Index kInfinity = Index{2 * kBias + 1} << Fraction;
  const Index sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return static_cast<std::uint16_t>(sign | kInfinity | 1 << (Fraction - 1));

  const double magnitude = std::fabs(value);
  const int exponent =
      std::max(static_cast<int>(std::bit_cast<std::uint64_t>(magnitude) >> 52U) - 1023, 1 - kBias);
  if (exponent > kBias) return static_cast<std::uint16_t>(sign | kInfinity);

  // The hidden bit carries into the exponent field, which handles subnormals and rounding up.
  const auto scale = std::bit_cast<double>(Index{1023 + Fraction - exponent} << 52);
  const Index significand = std::llrint(magnitude * scale);
  return static_cast<std::uint16_t>(sign |
                                    ((Index{exponent + kBias - 1} << Fraction) + significand));
}

}  // namespace

half::half(double value) : bits(encode_float16<10>(value)) {}

half::operator float() const {
  const std::uint32_t exponent = bits >> 10U & 31U;
  const std::uint32_t fraction = bits & 1023U;
  const float magnitude =
      exponent == 0
          ? static_cast<float>(fraction) * 0x1p-24F
          : std::bit_cast<float>((exponent == 31 ? 255U : exponent + 112) << 23U | fraction << 13U);
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(magnitude) | (bits & 0x8000U) << 16U);
}

bfloat16::bfloat16(double value) : bits(encode_float16<7>(value)) {}

bfloat16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

std::string_view name_of(DType type) { return kDTypeNames[static_cast<std::size_t>(type)].brief; }

std::optional<DType> parse_dtype(std::string_view name) {
  const auto spells = [&](std::string_view known) {
    return std::ranges::equal(name, known,
                              [](unsigned char a, char b) { return std::tolower(a) == b; });
  };
  for (const DType type : kDTypes) {
    const DTypeNames& names = kDTypeNames[static_cast<std::size_t>(type)];
    if (spells(names.brief) || spells(names.full)) return type;
  }
  return std::nullopt;
}

}  // namespace tiksim
