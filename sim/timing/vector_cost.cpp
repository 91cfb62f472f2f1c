#include "timing/vector_cost.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace tiksim::timing {
namespace {

/// All that the bank model needs to know of an instruction.
struct Pattern {
  std::array<BlockWalk, 4> walks = {};
  std::size_t operands = 0;
  Index repeats = 1;
  Index cycles_each = 1;
  UbBanks banks = {};

  bool operator==(const Pattern&) const = default;
};

struct PatternHash {
  std::size_t operator()(const Pattern& pattern) const {
    auto hash = static_cast<std::uint64_t>(pattern.repeats << 8 | pattern.cycles_each);
    for (const BlockWalk& walk : pattern.walks) {
      const Index mixed = Index{walk.start} << 32 | Index{walk.repeat_stride} << 16 |
                          (walk.block_stride ^ walk.blocks);
      hash = (hash ^ static_cast<std::uint64_t>(mixed)) * 0x9E37'79B9'7F4A'7C15ULL;
      hash ^= hash >> 29U;
    }
    return hash;
  }
};

/// Kernels repeat a few patterns very often, and walking one takes a step for each block.
Index remembered_cycles(const Pattern& pattern) {
  constexpr std::size_t kMostKnown = 16384;
  thread_local std::unordered_map<Pattern, Index, PatternHash> known;
  if (known.size() == kMostKnown) known.clear();
  const auto [entry, is_new] = known.try_emplace(pattern);
  if (is_new) {
    entry->second = pattern.banks.cycles({pattern.walks.data(), pattern.operands}, pattern.repeats,
                                         pattern.cycles_each);
  }
  return entry->second;
}

std::uint16_t enabled_blocks(const isa::VectorOperand& operand, const isa::VectorLoop& loop) {
  const Index size = operand.at.element_bytes();
  unsigned blocks = 0;
  loop.enabled.for_each_run([&](Index first, Index count) {
    blocks |= (1U << ceil_div((first + count) * size, kBlockBytes)) -
              (1U << (first * size / kBlockBytes));
  });
  return static_cast<std::uint16_t>(blocks);
}

/// Collects an instruction's operands, and then gives its cost.
class BankWalks {
 public:
  BankWalks(Op op, const VectorFigures& figures) : op_(op), figures_(figures) {}

  void reads(const isa::VectorOperand& operand, const isa::VectorLoop& loop) {
    if (operand) add(operand, enabled_blocks(operand, loop), false);
  }

  void writes(const isa::VectorOperand& operand, const isa::VectorLoop& loop) {
    add(operand, enabled_blocks(operand, loop), true);
  }

  void add(const isa::VectorOperand& operand, std::uint16_t blocks, bool written) {
    pattern_.walks[pattern_.operands++] = {
        static_cast<std::int32_t>(operand.at.address() / kBlockBytes),
        static_cast<std::int32_t>(operand.blk), static_cast<std::int32_t>(operand.rep), blocks,
        written};
  }

  Cost cost(const isa::VectorLoop& loop) {
    Cost total = cost(loop.repeat, kRepeatBytes / loop.lanes);
    total.sets_mask = loop.sets_mask();
    return total;
  }

  Cost cost(Index repeats, Index element_bytes) {
    const VectorFigures::Cost& rates = figures_.costs[op_];
    pattern_.repeats = repeats;
    pattern_.cycles_each = element_bytes <= 2 ? rates.repeat_16 : rates.repeat_32;
    pattern_.banks = figures_.banks;
    const Index clean = std::max(figures_.min_cycles, repeats * pattern_.cycles_each);
    const Index work =
        pattern_.operands == 0 ? clean : std::max(clean, remembered_cycles(pattern_));
    return {.work = work, .latency = rates.latency, .conflicts = work - clean};
  }

 private:
  Op op_;
  const VectorFigures& figures_;
  Pattern pattern_;
};

/// For an instruction that works an element at a time, and so never waits for a bank.
Cost cost_at_rate(Index amount, double rate, Op op, const VectorFigures& figures) {
  const auto cycles = static_cast<Index>(std::ceil(static_cast<double>(amount) / rate));
  return {.work = std::max(figures.min_cycles, cycles), .latency = figures.costs[op].latency};
}

}  // namespace

Cost vector_cost(const isa::Elementwise& vector, Op op, const VectorFigures& figures) {
  BankWalks walks(op, figures);
  walks.writes(vector.dst, vector.loop);
  walks.reads(vector.src0, vector.loop);
  walks.reads(vector.src1, vector.loop);
  if (isa::reads_its_destination(op)) walks.reads(vector.dst, vector.loop);
  return walks.cost(vector.loop);
}

Cost vector_cost(const isa::Convert& convert, Op op, const VectorFigures& figures) {
  BankWalks walks(op, figures);
  const isa::Convert bytes = isa::in_pairs(convert);
  walks.writes(bytes.dst, bytes.loop);
  walks.reads(bytes.src, bytes.loop);
  return walks.cost(convert.loop);
}

Cost vector_cost(const isa::Reduce& reduce, Op op, const VectorFigures& figures) {
  BankWalks walks(op, figures);
  walks.reads(reduce.src, reduce.loop);
  return walks.cost(reduce.loop);
}

Cost vector_cost(const isa::Comparison& compare, Op op, const VectorFigures& figures) {
  BankWalks walks(op, figures);
  walks.reads(compare.src0, compare.loop);
  walks.reads(compare.src1, compare.loop);
  Cost cost = walks.cost(compare.loop);
  cost.sets_mask = cost.sets_mask && op == Op::vcmp;
  return cost;
}

Cost vector_cost(const isa::Select& select, Op op, const VectorFigures& figures) {
  BankWalks walks(op, figures);
  walks.writes(select.dst, select.loop);
  walks.reads(select.src0, select.loop);
  walks.reads(select.src1, select.loop);
  return walks.cost(select.loop);
}

Cost vector_cost(const isa::MoveCmpMask& /*move*/, Op op, const VectorFigures& figures) {
  return BankWalks(op, figures).cost(1, 2);
}

Cost vector_cost(const isa::Transpose& /*transpose*/, Op op, const VectorFigures& figures) {
  return BankWalks(op, figures).cost(1, 2);
}

/// The two lists have no stride to walk by, so this counts their blocks in the fullest group.
Cost vector_cost(const isa::Scatter& scatter, Op op, const VectorFigures& figures) {
  Index fullest = 0;
  for (const auto* list : {&scatter.lists->dst, &scatter.lists->src}) {
    std::array<Index, UbBanks::kMaxGroups> blocks{};
    for (const Operand& entry : *list) {
      fullest = std::max(fullest, ++blocks[entry.address() / kBlockBytes % figures.banks.groups]);
    }
  }
  Cost cost =
      BankWalks(op, figures).cost(scatter.args.repeat, scatter.lists->src[0].element_bytes());
  cost.conflicts = std::max<Index>(0, scatter.args.repeat * fullest - cost.work);
  cost.work += cost.conflicts;
  return cost;
}

Cost vector_cost(const isa::Broadcast& broadcast, Op op, const VectorFigures& figures) {
  const auto& [dst, src, args] = broadcast;
  BankWalks walks(op, figures);
  walks.add({dst, args.dst_blk, args.dst_rep}, 0xFF, true);
  return walks.cost(args.repeat, dst.element_bytes());
}

Cost vector_cost(const isa::Gather& gather, Op op, const VectorFigures& figures) {
  const isa::VectorLoop& loop = gather.loop;
  if (op == Op::vgatherb)
    return cost_at_rate(loop.repeat * kRepeatBytes, figures.gather_block_bytes, op, figures);
  Index lanes = 0;
  loop.enabled.for_each_run([&](Index /*first*/, Index count) { lanes += count; });
  Cost cost = cost_at_rate(loop.repeat * lanes - (loop.tail > 0 ? lanes - loop.tail : 0),
                           figures.gather_elements, op, figures);
  cost.sets_mask = loop.sets_mask();
  return cost;
}

Cost vector_cost(const isa::Compress& compress, Op op, const VectorFigures& figures) {
  const Index size = compress.dst.element_bytes();
  return BankWalks(op, figures)
      .cost(compress.repeat * ceil_div(compress.count * size, kRepeatBytes), size);
}

Cost vector_cost(const isa::Sort& sort, Op op, const VectorFigures& figures) {
  return cost_at_rate(sort.repeat * kSortedAtOnce, figures.sort_elements, op, figures);
}

/// A merge that stops early is timed as a whole one, so that cycles do not depend on values.
Cost vector_cost(const isa::Merge& merge, Op op, const VectorFigures& figures) {
  return cost_at_rate(merge.args.repeat * merge.pairs(), figures.sort_elements, op, figures);
}

}  // namespace tiksim::timing
