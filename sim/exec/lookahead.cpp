#include "exec/lookahead.hpp"

#include "exec/registers.hpp"
#include "values/elements.hpp"
#include "values/execute.hpp"

namespace tiksim::exec {
namespace {

/// A field outside this is illegal, and its instruction is refused whatever the values are.
bool is_sane(Index field) { return field >= 0 && field <= 1 << 18; }

isa::Gather with_offsets(CoreRun& core, isa::Gather gather) {
  const isa::VectorLoop& loop = gather.loop;
  if (!is_sane(loop.repeat)) return gather;
  Index in_last = 0;
  loop.enabled.for_each_run([&](Index first, Index count) { in_last = first + count; });
  const Index count = ((loop.repeat - 1) * loop.lanes + (loop.tail > 0 ? loop.tail : in_last)) /
                      gather.lanes_each();
  const std::byte* bytes = core.bytes_ahead(gather.offsets, 4 * count);
  if (bytes == nullptr) return gather;

  std::vector<Index> offsets(count);
  // Addresses on chip are 32 bits wide, so a large offset goes back.
  for (Index i = 0; i < count; ++i) offsets[i] = values::load<std::int32_t>(bytes + 4 * i);
  const Index start = gather.offsets.address();
  std::vector<TaggedRange> undefined;
  core.memory().find_undefined(gather.offsets, {start, start + 4 * count}, undefined);
  for (const auto& [range, tag] : undefined) {
    std::fill(offsets.begin() + (range.begin - start) / 4,
              offsets.begin() + ceil_div(range.end - start, 4), isa::Gather::kNowhere);
  }
  gather.known = std::make_shared<std::vector<Index>>(std::move(offsets));
  return gather;
}

}  // namespace

isa::Gather gather(CoreRun& core, const Operand& dst, Operand src, const Operand& offsets,
                   const GatherArgs& args) {
  src.offset += static_cast<std::int32_t>(args.base);
  return with_offsets(core, {Op::vgather,
                             loop_of(core, args.mask, args.repeat, dst.dtype),
                             {dst, 1, args.dst_rep},
                             src,
                             offsets});
}

isa::Gather gather(CoreRun& core, const Operand& dst, const Operand& src, const Operand& offsets,
                   const GatherBlocksArgs& args) {
  const Index lanes = std::min<Index>(lanes_of(dst.dtype), 128);
  return with_offsets(core, {Op::vgatherb,
                             {kKeepMask, isa::LaneSet::first(lanes), lanes, args.repeat},
                             {dst, args.dst_blk == 0 ? 1 : args.dst_blk, args.dst_rep},
                             src,
                             offsets});
}

isa::Compress compress(CoreRun& core, const Operand& dst, const Operand& src, const Operand& bits,
                       Keep keep, const CompressArgs& args, Place at) {
  const Index count = args.count.value_or(lanes_of(src.dtype));
  isa::Compress compress{dst,           {src, args.src_blk, args.src_rep},
                         bits,          keep,
                         args.repeat,   count,
                         args.bits_rep, core.result_register(VectorResult::kept, DType::u64, at)};
  if (!is_sane(args.repeat) || !is_sane(count) || !is_sane(args.bits_rep) ||
      args.repeat * count > 1 << 24)
    return compress;
  const std::byte* pattern =
      core.bytes_ahead(bits, (args.repeat - 1) * args.bits_rep * kBlockBytes + ceil_div(count, 8));
  if (bits && pattern == nullptr) return compress;
  Index kept = 0;
  for (Index repeat = 0; repeat < args.repeat; ++repeat) {
    for (Index lane = 0; lane < count; ++lane)
      kept += compress.keeps(pattern, repeat, lane) ? 1 : 0;
  }
  compress.kept = kept;
  return compress;
}

isa::Merge merge(CoreRun& core, const Operand& dst, const std::array<Operand, 4>& lists,
                 const MergeArgs& args, Place at) {
  isa::Merge merge{dst, std::make_shared<std::array<Operand, 4>>(lists), args,
                   core.result_register(VectorResult::merged, DType::u16, at)};
  if (args.lists > 4 || !is_sane(args.repeat) || !std::ranges::all_of(args.lengths, is_sane))
    return merge;
  std::array<const std::byte*, 4> bytes{};
  for (Index i = 0; i < args.lists; ++i) {
    bytes[i] = core.bytes_ahead(
        lists[i], ((args.repeat - 1) * merge.pairs() + args.lengths[i]) * kSortPairBytes);
    if (bytes[i] == nullptr && args.lengths[i] > 0) return merge;
  }
  merge.order = std::make_shared<std::vector<std::uint8_t>>(values::merge_order(merge, bytes));
  return merge;
}

}  // namespace tiksim::exec
