// Values of the gathers and the sorts.
#include "values/instructions.hpp"
#include "values/lane_access.hpp"

namespace tiksim::values {
namespace {

/// The order of the sorts: larger first, and NaN before all.
bool sorts_before(float a, float b) { return a > b || (std::isnan(a) && !std::isnan(b)); }

float score_at(const std::byte* from, DType type) {
  return type == DType::f16 ? static_cast<float>(load<half>(from)) : load<float>(from);
}

}  // namespace

void run(const isa::Gather& gather, Context& context) {
  const Operand& src = gather.src;
  const Index step = gather.lanes_each();
  const Index bytes = step * src.element_bytes();
  const std::byte* offsets = context.data(gather.offsets);
  const std::byte* from = context.data(src);
  const LaneAccess dst(gather.dst, gather.loop, context);
  const LaneList lanes(gather.loop.enabled);

  const auto offset_at = [&](Index i) -> Index {
    if (gather.known) return (*gather.known)[gather.first_known + i];
    const Index offset = load<std::int32_t>(offsets + 4 * i);
    const bool inside =
        src.offset + offset >= 0 && src.offset + offset + bytes <= src.tensor->bytes;
    return inside ? offset : isa::Gather::kNowhere;
  };
  for (Index repeat = 0; repeat < gather.loop.repeat; ++repeat) {
    std::array<std::byte, kRepeatBytes> gathered{};
    std::byte* next = gathered.data();
    for (const auto* lane = lanes.begin(); lane != lanes.end(); lane += step, next += bytes) {
      const Index offset = offset_at((repeat * gather.loop.lanes + *lane) / step);
      if (offset != isa::Gather::kNowhere) std::memcpy(next, from + offset, bytes);
    }
    dst.write({repeat, 1}, [&](std::byte* to) { std::copy(gathered.data(), next, to); });
  }
}

void run(const isa::Compress& compress, Context& context) {
  const Operand& dst = compress.dst;
  std::vector<std::byte> kept;
  const Index size = dst.element_bytes();
  if (compress.repeat > 0 && compress.count > 0) {
    const std::byte* pattern = compress.bits ? context.data(compress.bits) : nullptr;
    const std::byte* from = context.data(compress.src.at);
    for (Index repeat = 0; repeat < compress.repeat; ++repeat) {
      for (Index lane = 0; lane < compress.count; ++lane) {
        const std::byte* element = from + compress.src.offset(repeat, lane);
        if (compress.keeps(pattern, repeat, lane)) kept.insert(kept.end(), element, element + size);
      }
    }
    const Index room = compress.kept ? *compress.kept * size : dst.tensor->bytes - dst.offset;
    std::copy_n(kept.begin(), std::min(std::ssize(kept), room), context.data(dst));
  }
  store<std::uint64_t>(context.data(compress.kept_register), kept.size() / size);
}

void run(const isa::Sort& sort, Context& context) {
  const Index size = sort.scores.element_bytes();
  for (Index repeat = 0; repeat < sort.repeat; ++repeat) {
    const std::byte* scores = context.data(sort.scores) + repeat * kSortedAtOnce * size;
    const std::byte* indices = context.data(sort.indices) + repeat * kSortedAtOnce * 4;
    std::array<std::pair<float, std::uint64_t>, kSortedAtOnce> pairs;
    for (Index i = 0; i < kSortedAtOnce; ++i) {
      pairs[i] = {score_at(scores + i * size, sort.scores.dtype),
                  load_bits(indices + 4 * i, 4) << 32U | load_bits(scores + i * size, size)};
    }
    std::ranges::stable_sort(pairs, sorts_before, &std::pair<float, std::uint64_t>::first);
    for (Index i = 0; i < kSortedAtOnce; ++i)
      store(context.data(sort.dst) + (repeat * kSortedAtOnce + i) * kSortPairBytes,
            pairs[i].second);
  }
}

std::vector<std::uint8_t> merge_order(const isa::Merge& merge,
                                      const std::array<const std::byte*, 4>& lists) {
  const MergeArgs& args = merge.args;
  std::vector<std::uint8_t> order;
  for (Index repeat = 0; repeat < args.repeat; ++repeat) {
    std::array<Index, 4> taken{};
    const auto head = [&](Index list) {
      return score_at(lists[list] + (repeat * merge.pairs() + taken[list]) * kSortPairBytes,
                      merge.dst.dtype);
    };
    for (Index done = 0; done < merge.pairs(); ++done) {
      Index best = -1;
      for (Index list = 0; list < args.lists; ++list) {
        if (taken[list] < args.lengths[list] && (best < 0 || sorts_before(head(list), head(best))))
          best = list;
      }
      order.push_back(static_cast<std::uint8_t>(best));
      if (++taken[best] == args.lengths[best] && args.stop_when_exhausted) break;
    }
  }
  return order;
}

void run(const isa::Merge& merge, Context& context) {
  std::array<const std::byte*, 4> lists{};
  for (Index i = 0; i < merge.args.lists; ++i) {
    if (merge.args.lengths[i] > 0) lists[i] = context.data((*merge.sources)[i]);
  }
  const std::vector<std::uint8_t> order = merge.order ? *merge.order : merge_order(merge, lists);
  std::byte* to = context.data(merge.dst);
  std::array<std::uint16_t, 4> taken{};
  for (Index i = 0; i < std::ssize(order); ++i) {
    const Index in_repeat = i % merge.pairs();
    if (in_repeat == 0) taken = {};
    std::memcpy(to + i * kSortPairBytes,
                lists[order[i]] + (i - in_repeat + taken[order[i]]++) * kSortPairBytes,
                kSortPairBytes);
  }
  store(context.data(merge.taken_register), taken);
}

}  // namespace tiksim::values
