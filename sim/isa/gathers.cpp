// Definitions of the vector instructions whose accesses depend on values: gathers and sorts.
#include <fmt/format.h>

#include "isa/walk.hpp"

namespace tiksim::isa {
namespace {

/// Gathered elements that lie closer than this count as one read, with the bytes between them.
constexpr Index kLargestGatherGap = 256;

/// Calls `visit(to, index of the offset)` for each offset that is in use.
template <class Visit>
void for_each_offset(const Gather& gather, const Visit& visit) {
  const Index step = gather.lanes_each();
  for (Index repeat = 0; repeat < gather.loop.repeat; ++repeat) {
    gather.loop.enabled.for_each_run([&](Index first, Index count) {
      for (Index lane = first; lane < first + count; lane += step) {
        visit(gather.dst.at.address() + gather.dst.offset(repeat, lane),
              (repeat * gather.loop.lanes + lane) / step);
      }
    });
  }
}

void read_gathered(const Gather& gather, const Walk& results, Describer& d) {
  const Operand& src = gather.src;
  const Index bytes = gather.lanes_each() * src.element_bytes();
  const Span all_results = results.spans.front();
  std::vector<Index> starts;
  for_each_offset(gather, [&](Index to, Index i) {
    d.flow({Flow::Form::all,
            gather.dst.at,
            {to, bytes},
            gather.offsets,
            {gather.offsets.address() + 4 * i, 4}});
    const Index offset = (*gather.known)[gather.first_known + i];
    if (offset == Gather::kNowhere) return;
    const Index from = src.address() + offset;
    if (from % bytes != 0) {
      d.reject(Kind::misaligned,
               fmt::format("offset {} is {}, but offsets count bytes and must be multiples of {}",
                           gather.first_known + i, offset, bytes));
    }
    if (from >= all_results.start && from < to && all_results.contains(from) &&
        i >= gather.offsets_a_repeat()) {
      d.reject(
          Kind::overlap,
          fmt::format(
              "offset {} points into dst, which it has begun to write. Use a separate destination",
              gather.first_known + i));
    }
    d.flow({Flow::Form::each, gather.dst.at, {to, bytes}, src, {from, bytes}});
    starts.push_back(from);
  });

  if (!std::ranges::is_sorted(starts)) std::ranges::sort(starts);
  for (std::size_t first = 0, last = 0; first < starts.size(); first = ++last) {
    while (last + 1 < starts.size() && starts[last + 1] - starts[last] <= kLargestGatherGap) ++last;
    d.reads({"src", src}, {starts[first], starts[last] + bytes - starts[first]});
  }
}

}  // namespace

void define(const Gather& gather, Describer& d) {
  const VectorLoop& loop = gather.loop;
  const Operand& src = gather.src;
  d.begin(gather.op, Pipe::V);
  d.types(gather.dst.at.dtype, src.dtype, src.dtype);
  if (!check_loop(loop, d)) return;
  d.footprint().computes = false;
  d.operand({"src", src}, gather.lanes_each() * src.element_bytes());
  d.operand({"offsets", gather.offsets});
  if (gather.offsets.element_bytes() != 4) d.reject(Kind::unsupported, "offsets must hold u32");

  const Walk results = write_lanes(gather.dst, loop, kMax8, d, kMax16);
  const Index step = gather.lanes_each();
  loop.enabled.for_each_run([&](Index first, Index count) {
    d.reads({"offsets", gather.offsets},
            {gather.offsets.address() + first / step * 4, count / step * 4, 1, 0, loop.repeat,
             gather.offsets_a_repeat() * 4});
  });
  d.bounds_hint("Offsets count bytes, and not elements");
  if (gather.known) return read_gathered(gather, results, d);
  d.reads({"src", src}, {src.base, src.tensor->bytes});
}

void define(const Compress& compress, Describer& d) {
  const auto& [dst, src, bits, keep, repeat, count, bits_rep, kept_register, kept] = compress;
  d.begin(Op::vreduce, Pipe::V);
  d.types(dst.dtype, src.at.dtype, src.at.dtype);
  d.field("repeat", repeat, 0, kMax16);
  d.field("count", count, 0, d.chip().capacity[Buffer::UB]);
  d.field("src_blk", src.blk, 0, kMax8);
  d.field("src_rep", src.rep, 0, kMax16);
  d.field("bits_rep", bits_rep, 0, kMax8);
  if (!bits) d.field("the pattern", static_cast<Index>(keep), 1, 7);
  d.writes({"the register", kept_register}, {kept_register.address(), 8});
  if (repeat == 0 || count == 0) return;
  d.operand({"dst", dst});
  d.operand({"src", src.at});

  const Index size = dst.element_bytes();
  const Index blocks = count * size / kBlockBytes;
  const Span whole{src.at.address(),      kBlockBytes, blocks,
                   src.blk * kBlockBytes, repeat,      src.rep * kBlockBytes};
  d.reads({"src", src.at}, whole);
  d.reads({"src", src.at}, {whole.start + blocks * whole.stride, count * size % kBlockBytes, 1, 0,
                            repeat, whole.outer_stride});
  if (bits) {
    d.operand({"bits", bits});
    d.reads({"bits", bits},
            {bits.address(), ceil_div(count, 8), 1, 0, repeat, bits_rep * kBlockBytes});
  }
  // The results trail the sources, so it may work in place.
  d.writes(
      {"dst", dst},
      {dst.address(),
       kept.value_or(std::min(repeat * count, (dst.tensor->bytes - dst.offset) / size)) * size});

  const std::byte* pattern = d.traces() && bits ? d.peek(bits) : nullptr;
  if (!d.traces() || (bits && pattern == nullptr)) return;
  for (Index i = 0, done = 0; i < repeat * count && done < kept.value_or(0); ++i) {
    if (!compress.keeps(pattern, i / count, i % count)) continue;
    d.flow({Flow::Form::each,
            dst,
            {dst.address() + done++ * size, size},
            src.at,
            {src.at.address() + src.offset(i / count, i % count), size}});
  }
}

void define(const Sort& sort, Describer& d) {
  const auto& [dst, scores, indices, repeat] = sort;
  d.begin(Op::vsort32, Pipe::V);
  d.types(dst.dtype, scores.dtype, scores.dtype);
  d.field("repeat", repeat, 0, kMaxRepeat);
  if (repeat == 0) return;
  const auto groups_of = [&](Named named, Index element_bytes) {
    d.operand(named);
    return Span{named.operand.address(),      kSortedAtOnce * element_bytes, 1, 0, sort.repeat,
                kSortedAtOnce * element_bytes};
  };
  const Span to = groups_of({"dst", dst}, kSortPairBytes);
  const Span from = groups_of({"scores", scores}, scores.element_bytes());
  const Span numbers = groups_of({"indices", indices}, 4);
  if (indices.element_bytes() != 4) d.reject(Kind::unsupported, "indices must hold u32");
  d.reads({"scores", scores}, from);
  d.reads({"indices", indices}, numbers);
  d.writes({"dst", dst}, to);
  if (repeat > 1) d.require_apart();
  d.footprint().computes = true;

  // An undefined score may land anywhere. An undefined index spoils no score.
  d.flow({Flow::Form::all, dst, to, scores, from});
  d.flow({Flow::Form::packed,
          dst,
          {to.start + 4, 4, kSortedAtOnce, kSortPairBytes, repeat, to.outer_stride},
          indices,
          numbers});
}

void define(const Merge& merge, Describer& d) {
  const auto& [dst, sources, args, taken_register, order] = merge;
  d.begin(Op::vmrgsort, Pipe::V);
  d.types(dst.dtype, dst.dtype, dst.dtype);
  d.field("lists", args.lists, 2, 4);
  d.field("repeat", args.repeat, 0, kMaxRepeat);
  for (Index i = 0; i < args.lists; ++i) d.field("a list's length", args.lengths[i], 0, kMax12);
  if (args.repeat > 1 && (args.lists < 4 || args.stop_when_exhausted ||
                          std::ranges::count(args.lengths, args.lengths[0]) < 4)) {
    d.reject(Kind::field_range,
             "several repeats need four lists of one length, merged to their ends");
  }
  const Index step = merge.pairs() * kSortPairBytes;
  if (args.repeat == 0 || step == 0) return;

  d.operand({"dst", dst});
  for (Index i = 0; i < args.lists; ++i) {
    const Operand& list = (*sources)[i];
    if (args.lengths[i] == 0) continue;
    d.operand({"src", list}, kSortPairBytes);
    d.reads({"src", list},
            {list.address(), args.lengths[i] * kSortPairBytes, 1, 0, args.repeat, step});
  }
  d.writes({"dst", dst},
           {dst.address(), order ? std::ssize(*order) * kSortPairBytes : args.repeat * step});
  d.require_apart();
  d.writes({"the register", taken_register}, {taken_register.address(), 8});

  std::array<Index, 4> taken{};
  for (Index i = 0; d.traces() && order && i < std::ssize(*order); ++i) {
    if (i % merge.pairs() == 0) taken.fill(i);
    const Operand& list = (*sources)[(*order)[i]];
    d.flow({Flow::Form::each,
            dst,
            {dst.address() + i * kSortPairBytes, kSortPairBytes},
            list,
            {list.address() + taken[(*order)[i]]++ * kSortPairBytes, kSortPairBytes}});
  }
}

}  // namespace tiksim::isa
