// Signed integers in as few bytes as their size needs: seven bits a byte, the sign in the lowest.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tiksim/memory/index.hpp"

namespace tiksim::trace {

inline constexpr std::size_t kMaxVarintBytes = 10;

/// Returns the end of what it wrote.
inline std::uint8_t* write_varint(std::uint8_t* out, Index value) {
  auto bits = (static_cast<std::uint64_t>(value) << 1U) ^ static_cast<std::uint64_t>(value >> 63);
  for (; bits >= 0x80; bits >>= 7U) *out++ = static_cast<std::uint8_t>(bits | 0x80U);
  *out++ = static_cast<std::uint8_t>(bits);
  return out;
}

/// Moves `in` past what it read.
inline Index read_varint(const std::uint8_t*& in) {
  std::uint64_t bits = 0;
  for (unsigned shift = 0;; shift += 7) {
    bits |= std::uint64_t{*in & 0x7FU} << shift;
    if (*in++ < 0x80) return static_cast<Index>(bits >> 1U) ^ -static_cast<Index>(bits & 1U);
  }
}

}  // namespace tiksim::trace
