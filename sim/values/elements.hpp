// One element at a time: exact decoding, and rounding in every mode.
#pragma once

#include <cstdint>
#include <cstring>

#include "tiksim/isa/vector_args.hpp"

namespace tiksim::values {

template <class T>
T load(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <class T>
void store(std::byte* to, T value) {
  std::memcpy(to, &value, sizeof(T));
}

inline std::uint64_t load_bits(const std::byte* from, Index size) {
  if (size == 1) return load<std::uint8_t>(from);
  if (size == 2) return load<std::uint16_t>(from);
  return size == 4 ? load<std::uint32_t>(from) : load<std::uint64_t>(from);
}

/// Stores the low `size` bytes.
inline void store_bits(std::byte* to, std::uint64_t bits, Index size) {
  if (size == 1) return store(to, static_cast<std::uint8_t>(bits));
  if (size == 2) return store(to, static_cast<std::uint16_t>(bits));
  if (size == 4) return store(to, static_cast<std::uint32_t>(bits));
  store(to, bits);
}

inline std::int64_t load_integer(const std::byte* from, DType type) {
  // clang-format off
  switch (type) {
    case DType::i8:  return load<std::int8_t>(from);
    case DType::u8:  return load<std::uint8_t>(from);
    case DType::i16: return load<std::int16_t>(from);
    case DType::u16: return load<std::uint16_t>(from);
    case DType::i32: return load<std::int32_t>(from);
    case DType::u32: return load<std::uint32_t>(from);
    default:         return load<std::int64_t>(from);
  }
  // clang-format on
}

/// Element `i` of an array of i4.
inline int load_half_byte(const std::byte* from, Index i) {
  return (std::to_integer<int>(from[i / 2] >> 4 * (i % 2) & std::byte{15}) ^ 8) - 8;
}

/// The largest finite value of a floating-point type.
constexpr float largest(DType type) {
  if (type == DType::f16) return 0x1.FFCp15F;
  return type == DType::bf16 ? 0x1.FEp127F : 0x1.FFFFFEp127F;
}

/// The largest f32 that is still finite once rounded to nearest in `type`.
constexpr float largest_rounding_finite(DType type) {
  if (type == DType::f16) return 0x1.FFDFFEp15F;
  return type == DType::bf16 ? 0x1.FEFFFEp127F : largest(type);
}

struct Rounded {
  std::uint32_t bits;
  bool overflowed;  ///< A finite value rounded past the largest one.
};

/// To f16, bf16 or f32. Every NaN becomes the positive quiet one, or 0 under saturation.
Rounded round_to_float(double value, DType type, Round mode, bool saturates);
Rounded round_to_float(std::int64_t value, DType type, Round mode, bool saturates);

double round_to_whole(double value, Round mode);

/// Clamps to the range of an integer type. NaN becomes 0.
std::int64_t clamp_to(DType type, std::int64_t value);
std::int64_t clamp_to(DType type, double whole);

/// An instruction's scalar in its element type: floats round to nearest even, and integers wrap.
std::uint64_t bits_of(const Immediate& value, DType type);

/// The same, for a floating-point type, as a number.
float float_of(const Immediate& value, DType type);

/// For a chip file that lists a type for which `op` has no meaning.
[[noreturn]] void refuse_type(std::string_view op, DType type);

}  // namespace tiksim::values
