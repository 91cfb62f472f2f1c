// Element types. The conversions here serve the host (kernels' constants, references, files); the
// simulated instructions have their own, so that a reference shares no arithmetic with them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "tiksim/memory/index.hpp"

namespace tiksim {

/// IEEE binary16.
struct half {  // NOLINT(readability-identifier-naming): spelt as in Ascend C
  std::uint16_t bits = 0;

  half() = default;
  explicit half(double value);
  operator float() const;
};

struct bfloat16 {  // NOLINT(readability-identifier-naming): spelt as in Ascend C
  std::uint16_t bits = 0;

  bfloat16() = default;
  explicit bfloat16(double value);
  operator float() const;
};

/// `f64` exists on the host only. In a tensor of `i4`, an element is a packed pair, low half first.
enum class DType : std::uint8_t { f16, bf16, f32, f64, i4, i8, u8, i16, u16, i32, u32, i64, u64 };

inline constexpr std::array kDTypes{DType::f16, DType::bf16, DType::f32, DType::f64, DType::i4,
                                    DType::i8,  DType::u8,   DType::i16, DType::u16, DType::i32,
                                    DType::u32, DType::i64,  DType::u64};

/// Bytes per element; `i4` counts a packed pair.
constexpr Index size_of(DType type) {
  constexpr std::array<Index, kDTypes.size()> kSizes{2, 2, 4, 8, 1, 1, 1, 2, 2, 4, 4, 8, 8};
  return kSizes[static_cast<std::size_t>(type)];
}

constexpr bool is_float(DType type) { return type <= DType::f64; }

std::string_view name_of(DType type);

/// Accepts "f16" in any letter case, and the long spellings such as "float16".
std::optional<DType> parse_dtype(std::string_view name);

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, half>) {
    return DType::f16;
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    return DType::bf16;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? DType::f32 : DType::f64;
  } else {
    static_assert(std::is_integral_v<T>, "an element is half, bfloat16, float or an integer");
    constexpr std::array kSigned{DType::i8, DType::i16, DType::i32, DType::i64};
    constexpr std::array kUnsigned{DType::u8, DType::u16, DType::u32, DType::u64};
    return (std::is_signed_v<T> ? kSigned : kUnsigned)[sizeof(T) == 8 ? 3 : sizeof(T) / 2];
  }
}

/// Calls `body(T{})` with the C++ type of `type`.
template <class Body>
decltype(auto) with_type(DType type, const Body& body) {
  // clang-format off
  switch (type) {
    case DType::f16:  return body(half{});
    case DType::bf16: return body(bfloat16{});
    case DType::f32:  return body(float{});
    case DType::f64:  return body(double{});
    case DType::i8:   return body(std::int8_t{});
    case DType::i16:  return body(std::int16_t{});
    case DType::u16:  return body(std::uint16_t{});
    case DType::i32:  return body(std::int32_t{});
    case DType::u32:  return body(std::uint32_t{});
    case DType::i64:  return body(std::int64_t{});
    case DType::u64:  return body(std::uint64_t{});
    default:          return body(std::uint8_t{});
  }
  // clang-format on
}

}  // namespace tiksim
