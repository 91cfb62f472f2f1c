// Ascend C's element types. Unlike the DSL's, its 16-bit floats convert implicitly, and are
// constants at compile time.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "tiksim/isa/operand.hpp"

namespace tiksim::ascendc {

template <int kFractionBits>
class Float16 {
 public:
  Float16() = default;
  template <class T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T>
  constexpr Float16(T value) : bits_(nearest(static_cast<double>(value))) {}
  template <int kOther>
  constexpr explicit Float16(Float16<kOther> value) : Float16(static_cast<float>(value)) {}

  constexpr operator float() const {
    const unsigned field = (bits_ & kInfinity) >> kFractionBits;
    const unsigned fraction = bits_ % kOne;
    const std::uint32_t sign = (bits_ & kSign) << 16U;
    if ((bits_ & kInfinity) == kInfinity) {
      return std::bit_cast<float>(sign | 0x7F800000U | fraction << (23 - kFractionBits));
    }
    const int exponent = static_cast<int>(field == 0 ? 1 : field) - kBias - kFractionBits;
    const auto scale = std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52U);
    const auto magnitude = static_cast<float>((field == 0 ? fraction : fraction + kOne) * scale);
    return sign != 0 ? -magnitude : magnitude;
  }

  constexpr Float16 operator-() const { return -static_cast<float>(*this); }
  constexpr Float16& operator+=(float other) { return *this = *this + other; }
  constexpr Float16& operator-=(float other) { return *this = *this - other; }
  constexpr Float16& operator*=(float other) { return *this = *this * other; }
  constexpr Float16& operator/=(float other) { return *this = *this / other; }

  // Two of a kind give that kind, rounded. With any other number the result is a float.
  // NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define TIKSIM_OPERATOR(sign)                                      \
  template <std::same_as<Float16> Same>                            \
  friend constexpr Float16 operator sign(Same one, Same other) {   \
    return static_cast<float>(one) sign static_cast<float>(other); \
  }
  TIKSIM_OPERATOR(+)
  TIKSIM_OPERATOR(-)
  TIKSIM_OPERATOR(*)
  TIKSIM_OPERATOR(/)
#undef TIKSIM_OPERATOR
  // NOLINTEND(bugprone-macro-parentheses)

 private:
  static constexpr unsigned kOne = 1U << kFractionBits;
  static constexpr unsigned kSign = 0x8000;
  static constexpr unsigned kInfinity = kSign - kOne;
  static constexpr int kBias = (1 << (14 - kFractionBits)) - 1;

  /// Rounds to nearest even.
  static constexpr std::uint16_t nearest(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const unsigned sign = static_cast<unsigned>(bits >> 48U) & kSign;
    const int exponent = static_cast<int>(bits >> 52U & 0x7FFU) - 1023;
    const std::uint64_t fraction = bits << 12U >> 12U;
    if (exponent == 1024 && fraction != 0) return sign | kInfinity | kOne / 2;
    if (exponent > kBias) return sign | kInfinity;

    // A subnormal result keeps fewer bits. A carry out of the fraction runs on into the exponent.
    const int binade = exponent < 1 - kBias ? 1 - kBias : exponent;
    const int dropped = 52 - kFractionBits + binade - exponent;
    if (dropped > 54) return sign;
    const std::uint64_t digits = fraction | std::uint64_t{1} << 52U;
    const std::uint64_t kept =
        (digits + (std::uint64_t{1} << (dropped - 1)) - 1 + (digits >> dropped & 1U)) >> dropped;
    return sign | ((binade + kBias - 1) * kOne + kept);
  }

  std::uint16_t bits_;
};

using Half = Float16<10>;
using Bfloat16 = Float16<7>;

/// Half a byte. A tensor of them counts elements, and two share each byte.
struct Int4 {
  Int4() = default;
  constexpr Int4(int value) : pair(static_cast<std::int8_t>(value)) {}

  std::int8_t pair;
};

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_same_v<T, Half> || std::is_same_v<T, Bfloat16>;

/// The unsigned integer of that size, or else a byte.
constexpr DType unsigned_type(Index bytes) {
  return bytes == 8 ? DType::u64 : bytes == 4 ? DType::u32 : bytes == 2 ? DType::u16 : DType::u8;
}

/// A struct counts as an unsigned integer.
template <class Element>
constexpr DType dtype_for() {
  using T = std::remove_cv_t<Element>;
  if constexpr (std::is_same_v<T, Half>) {
    return DType::f16;
  } else if constexpr (std::is_same_v<T, Bfloat16>) {
    return DType::bf16;
  } else if constexpr (std::is_same_v<T, Int4>) {
    return DType::i4;
  } else if constexpr (std::is_enum_v<T>) {
    return dtype_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_arithmetic_v<T>) {
    return dtype_of<T>();
  } else {
    return unsigned_type(sizeof(T));
  }
}

template <class T>
constexpr Index bytes_of(Index elements) {
  return std::is_same_v<T, Int4> ? elements / 2 : elements * Index{sizeof(T)};
}

template <class T>
constexpr Index elements_in(Index bytes) {
  return std::is_same_v<T, Int4> ? bytes * 2 : bytes / Index{sizeof(T)};
}

template <class T>
Immediate immediate(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (Number<T>) {
    return static_cast<float>(value);
  } else {
    std::uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T) < 8 ? sizeof(T) : 8);
    return bits;
  }
}

}  // namespace tiksim::ascendc
