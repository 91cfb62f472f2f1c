#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tiksim/memory/element.hpp"

namespace tiksim {

/// BT is the cube's bias table, FB holds fixpipe's per-column scales, and CMP is the vector
/// unit's registers: the 16 bytes of the compare mask, and then the results of reductions.
enum class Buffer : std::uint8_t { GM, L1, L0A, L0B, L0C, UB, BT, FB, CMP };

inline constexpr std::array kBuffers{Buffer::GM, Buffer::L1, Buffer::L0A, Buffer::L0B, Buffer::L0C,
                                     Buffer::UB, Buffer::BT, Buffer::FB,  Buffer::CMP};

inline constexpr Index kBlockBytes = 32;
inline constexpr Index kFractalBytes = 512;
inline constexpr Index kFractalRows = 16;
inline constexpr Index kTileElements = 256;  ///< One 16 x 16 accumulator tile.

/// Elements in one 32 B block: C0, or K0 on the cube.
constexpr Index per_block(DType type) { return kBlockBytes / size_of(type); }

/// "L0A"
std::string_view name_of(Buffer buffer);

/// "l0a", as in reports and chip files.
std::string_view key_of(Buffer buffer);

/// The bytes to which an operand of `type` is aligned in `buffer`.
Index alignment_of(Buffer buffer, DType type);

/// An array with one slot for each of the first `N` values of an enum.
template <class Enum, class T, std::size_t N>
struct EnumArray {
  std::array<T, N> slots{};

  constexpr T& operator[](Enum key) { return slots[static_cast<std::size_t>(key)]; }
  constexpr const T& operator[](Enum key) const { return slots[static_cast<std::size_t>(key)]; }
};

template <class T>
using PerBuffer = EnumArray<Buffer, T, kBuffers.size()>;

template <class T>
using PerDType = EnumArray<DType, T, kDTypes.size()>;

}  // namespace tiksim
