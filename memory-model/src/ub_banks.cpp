#include "tiksim/memory/ub_banks.hpp"

#include <algorithm>
#include <array>

#include "tiksim/memory/buffer.hpp"

namespace tiksim {
namespace {

/// What one group is asked for during one repeat.
struct Demand {
  int reads = 0;
  int writes = 0;
  int in_written_bank = 0;
  std::uint32_t written_bank = 0;
};

/// Calls `visit(block)` once for each distinct block of one repeat.
template <class Visit>
void for_each_block(const BlockWalk& walk, Index repeat, const Visit& visit) {
  Index block = walk.start + repeat * walk.repeat_stride;
  for (unsigned rest = walk.blocks; rest != 0; rest >>= 1U, block += walk.block_stride) {
    if ((rest & 1U) == 0) continue;
    visit(static_cast<std::uint32_t>(block));
    if (walk.block_stride == 0) return;
  }
}

}  // namespace

Index UbBanks::cycles(std::span<const BlockWalk> walks, Index repeats, Index cycles_each) const {
  const auto group_count = static_cast<std::uint32_t>(groups);
  const auto bank_blocks = static_cast<std::uint32_t>(bank_bytes / kBlockBytes);
  std::array<Demand, kMaxGroups> demands;
  Index total = 0;
  for (Index repeat = 0; repeat < repeats; ++repeat) {
    std::fill_n(demands.begin(), groups, Demand{});
    int worst = 0;
    for (const BlockWalk& walk : walks) {
      if (!walk.writes) continue;
      // No reads follow the last writes, so those take the place that is empty before the first.
      for_each_block(walk, (repeat == 0 ? repeats : repeat) - 1, [&](std::uint32_t block) {
        Demand& demand = demands[block % group_count];
        worst = std::max(worst, ++demand.writes);
        if (demand.written_bank != block / bank_blocks) demand.in_written_bank = 0;
        demand.written_bank = block / bank_blocks;
        if (repeat > 0) ++demand.in_written_bank;
      });
    }
    for (const BlockWalk& walk : walks) {
      if (walk.writes) continue;
      for_each_block(walk, repeat, [&](std::uint32_t block) {
        Demand& demand = demands[block % group_count];
        worst = std::max(worst, ++demand.reads);
        if (demand.written_bank == block / bank_blocks)
          worst = std::max(worst, ++demand.in_written_bank);
      });
    }
    total += std::max<Index>(worst, cycles_each);
  }
  return total;
}

}  // namespace tiksim
