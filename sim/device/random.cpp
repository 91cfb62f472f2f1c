#include "tiksim/dsl/random.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "values/execute.hpp"

namespace tiksim {

/// SplitMix64 (Steele, Lea and Flood, 2014).
std::uint64_t Random::bits() {
  std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15U;
  mixed = (mixed ^ mixed >> 30U) * 0xBF58476D1CE4E5B9U;
  mixed = (mixed ^ mixed >> 27U) * 0x94D049BB133111EBU;
  return mixed ^ mixed >> 31U;
}

double Random::uniform(double low, double high) {
  return low + (high - low) * static_cast<double>(bits() >> 11U) * 0x1p-53;
}

Index Random::integer(Index low, Index high) {
  const __uint128_t choices =
      __uint128_t{static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low)} + 1;
  return static_cast<Index>(static_cast<std::uint64_t>(low) +
                            static_cast<std::uint64_t>(choices * bits() >> 64U));
}

void Random::fill(Array& array, double low, double high) {
  const DType type = array.dtype();
  if (size_of(type) != 2 || !is_float(type)) {
    return with_type(type, [&]<class T>(T) {
      T* elements = reinterpret_cast<T*>(array.bytes().data());
      if constexpr (std::is_integral_v<T>) {
        const auto least = static_cast<Index>(std::ceil(low));
        const auto most = static_cast<Index>(std::floor(high));
        std::generate_n(elements, array.size(),
                        [&] { return static_cast<T>(integer(least, most)); });
      } else {
        std::generate_n(elements, array.size(), [&] { return static_cast<T>(uniform(low, high)); });
      }
    });
  }

  // Large inputs are mostly 16-bit, and one draw serves four of them.
  constexpr Index kChunk = 2048;
  std::array<std::uint16_t, kChunk> draws{};
  std::array<float, kChunk> wide{};
  const auto base = static_cast<float>(low);
  const auto step = static_cast<float>((high - low) / 65536);
  for (Index done = 0; done < array.size(); done += kChunk) {
    for (Index i = 0; i < kChunk; i += 4) {
      const std::uint64_t four = bits();
      std::memcpy(&draws[i], &four, sizeof four);
    }
    for (Index i = 0; i < kChunk; ++i) wide[i] = base + step * static_cast<float>(draws[i]);
    values::narrow_floats(wide.data(), std::min(kChunk, array.size() - done), type,
                          array.bytes().data() + 2 * done);
  }
}

void Random::fill(Array& array) {
  const DType type = array.dtype();
  if (is_float(type)) return fill(array, -1, 1);
  const bool is_signed =
      type == DType::i8 || type == DType::i16 || type == DType::i32 || type == DType::i64;
  fill(array, is_signed ? -128 : 0, is_signed ? 127 : 255);
}

}  // namespace tiksim
