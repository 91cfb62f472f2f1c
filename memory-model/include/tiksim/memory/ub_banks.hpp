// The banks of UB, which serve one 32 B block a cycle each.
#pragma once

#include <span>

#include "tiksim/memory/index.hpp"

namespace tiksim {

/// How one operand of a vector instruction walks over UB. Everything counts blocks.
struct BlockWalk {
  std::int32_t start = 0;
  std::int32_t block_stride = 1;
  std::int32_t repeat_stride = 8;
  std::uint16_t blocks = 0xFF;  ///< A bit for each block of a repeat that is touched.
  bool writes = false;

  bool operator==(const BlockWalk&) const = default;
};

/// Successive blocks go to successive groups; each `bank_bytes` of addresses has its own bank in
/// every group.
struct UbBanks {
  static constexpr Index kMaxGroups = 64;

  Index groups = 16;
  Index bank_bytes = 65536;

  /// The cycles of `repeats` repeats that each take at least `cycles_each`. A group serves one read
  /// and one write a cycle, but not both from one bank. Writes trail reads by one repeat.
  Index cycles(std::span<const BlockWalk> walks, Index repeats, Index cycles_each) const;

  bool operator==(const UbBanks&) const = default;
};

}  // namespace tiksim
