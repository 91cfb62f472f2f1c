// The cost of a vector instruction: its rate, or what the UB banks allow.
#include <algorithm>
#include <unordered_map>

#include "timing/cost.hpp"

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

class Coster {
 public:
  Coster(Op op, const VectorFigures& figures) : op_(op), figures_(figures) {}

  Cost operator()(const isa::Elementwise& vector) {
    writes(vector.dst, vector.loop);
    reads(vector.src0, vector.loop);
    reads(vector.src1, vector.loop);
    if (op_ == Op::vmla || op_ == Op::vmadd || op_ == Op::vaxpy) reads(vector.dst, vector.loop);
    return finish(vector.loop);
  }

  Cost operator()(const isa::Convert& convert) {
    writes(convert.dst, convert.loop);
    reads(convert.src, convert.loop);
    return finish(convert.loop);
  }

  Cost operator()(const isa::Reduce& reduce) {
    reads(reduce.src, reduce.loop);
    return finish(reduce.loop);
  }

  Cost operator()(const isa::Comparison& compare) {
    reads(compare.src0, compare.loop);
    reads(compare.src1, compare.loop);
    Cost cost = finish(compare.loop);
    cost.sets_mask = cost.sets_mask && op_ == Op::vcmp;
    return cost;
  }

  Cost operator()(const isa::Select& select) {
    writes(select.dst, select.loop);
    reads(select.src0, select.loop);
    reads(select.src1, select.loop);
    return finish(select.loop);
  }

  Cost operator()(const isa::Broadcast& broadcast) {
    const auto& [dst, src, args] = broadcast;
    add({dst, args.dst_blk, args.dst_rep}, 0xFF, true);
    return finish(args.repeat, dst.element_bytes());
  }

  /// The two lists have no stride to walk by, so this counts their blocks in the fullest group.
  Cost operator()(const isa::Scatter& scatter) {
    Index fullest = 0;
    for (const auto* list : {&scatter.lists->dst, &scatter.lists->src}) {
      std::array<Index, UbBanks::kMaxGroups> blocks{};
      for (const Operand& entry : *list) {
        fullest =
            std::max(fullest, ++blocks[entry.address() / kBlockBytes % figures_.banks.groups]);
      }
    }
    Cost cost = finish(scatter.args.repeat, scatter.lists->src[0].element_bytes());
    cost.conflicts = std::max<Index>(0, scatter.args.repeat * fullest - cost.work);
    cost.work += cost.conflicts;
    return cost;
  }

  /// `vtranspose` and `mov_cmpmask` have one dense repeat.
  template <class Other>
  Cost operator()(const Other& /*instruction*/) {
    return finish(1, 2);
  }

 private:
  static std::uint16_t enabled_blocks(const isa::VectorOperand& operand,
                                      const isa::VectorLoop& loop) {
    const Index size = operand.at.element_bytes();
    unsigned blocks = 0;
    loop.enabled.for_each_run([&](Index first, Index count) {
      blocks |= (1U << ceil_div((first + count) * size, kBlockBytes)) -
                (1U << (first * size / kBlockBytes));
    });
    return static_cast<std::uint16_t>(blocks);
  }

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

  Cost finish(const isa::VectorLoop& loop) {
    Cost cost = finish(loop.repeat, kRepeatBytes / loop.lanes);
    cost.sets_mask = loop.sets_mask();
    return cost;
  }

  Cost finish(Index repeats, Index element_bytes) {
    const VectorFigures::Cost& rates = figures_.costs[op_];
    pattern_.repeats = repeats;
    pattern_.cycles_each = element_bytes <= 2 ? rates.repeat_16 : rates.repeat_32;
    pattern_.banks = figures_.banks;
    const Index clean = std::max(figures_.min_cycles, repeats * pattern_.cycles_each);
    const Index work =
        pattern_.operands == 0 ? clean : std::max(clean, remembered_cycles(pattern_));
    return {.work = work, .latency = rates.latency, .conflicts = work - clean};
  }

  Op op_;
  const VectorFigures& figures_;
  Pattern pattern_;
};

}  // namespace

Cost vector_cost(const isa::Instruction& instruction, Op op, const VectorFigures& figures) {
  return std::visit(Coster(op, figures), instruction);
}

}  // namespace tiksim::timing
