#include "isa/walk.hpp"

#include <fmt/format.h>

#include <cstring>
#include <limits>

namespace tiksim::isa {
namespace {

ByteRange extent_of(const Walk& walk) {
  ByteRange extent{std::numeric_limits<Index>::max(), 0};
  for (const Span& span : walk.spans) {
    extent = {std::min(extent.begin, span.start), std::max(extent.end, span.end())};
  }
  return extent;
}

/// The bytes of the first repeat, as a range that may have holes.
ByteRange first_repeat(const Walk& walk) {
  ByteRange extent{std::numeric_limits<Index>::max(), 0};
  for (Span span : walk.spans) {
    span.outer_count = 1;
    extent = {std::min(extent.begin, span.start), std::max(extent.end, span.end())};
  }
  return extent;
}

template <class Visit>
void for_each_run_of(const Walk& walk, Index repeat, const Visit& visit) {
  for (const Span& span : walk.spans) {
    Span{span.start + repeat * span.outer_stride, span.bytes, span.count, span.stride}
        .coalesced()
        .for_each_run(visit);
  }
}

/// Most calls work in place or on separate columns of the same rows, which needs no search.
bool clearly_allowed(const Walk& dst, const Walk& src, bool same_form, bool may_accumulate) {
  const Index step = dst.spans[0].outer_stride;
  if (step != src.spans[0].outer_stride) return false;
  const ByteRange to = first_repeat(dst);
  const ByteRange from = first_repeat(src);
  if (may_accumulate && same_form && to.begin == from.begin) return true;
  const bool one_row = std::max(to.end, from.end) - std::min(to.begin, from.begin) <= step ||
                       dst.spans[0].outer_count == 1;
  return one_row &&
         (to.end <= from.begin || from.end <= to.begin || (same_form && to.begin == from.begin));
}

}  // namespace

bool check_loop(const VectorLoop& loop, Describer& d) {
  const Mask& mask = loop.mask;
  if (mask.form == Mask::Form::total) d.field("count", mask.count, 0, 0xFFFFFFFF);
  if (!loop.counted) d.field("repeat", loop.repeat, 0, kMaxRepeat);
  if (mask.form == Mask::Form::count) d.length("mask", mask.count, loop.lanes);
  if (mask.form == Mask::Form::bits &&
      ((loop.enabled.empty() && !d.chip().split) || LaneSet(mask.high, mask.low) != loop.enabled)) {
    d.reject(Kind::field_range,
             fmt::format("mask {{{:#x}, {:#x}}} must enable some of the {} lanes, and no others",
                         mask.high, mask.low, loop.lanes));
  }
  d.footprint().computes = true;
  d.bounds_hint(
      "A repeat covers 8 blocks, and strides go from start to start, in blocks. Mask a shorter "
      "tail");
  return loop.repeat > 0 && !loop.enabled.empty();
}

Walk walk_lanes(std::string_view role, const VectorOperand& operand, const VectorLoop& loop,
                Index max_blk, Index max_rep, Describer& d) {
  d.operand({role, operand.at});
  if (operand.blk < 0 || operand.blk > max_blk)
    d.field(fmt::format("{}_blk", role), operand.blk, 0, max_blk);
  if (operand.rep < 0 || operand.rep > max_rep)
    d.field(fmt::format("{}_rep", role), operand.rep, 0, max_rep);

  Walk walk{{role, operand.at}, operand.blk};
  const Index width = per_block(operand.at.dtype);
  loop.enabled.for_each_run([&](Index lane, Index count) {
    while (count > 0) {
      const Index lanes = std::min(count, width - lane % width);
      Span span = lane_span(operand, lane, lanes, loop.repeat);
      if (lanes == width) span.count = count / width;
      span.stride = operand.blk * kBlockBytes;
      walk.spans.push_back(span);
      lane += lanes * span.count;
      count -= lanes * span.count;
    }
  });
  return walk;
}

Walk write_lanes(const VectorOperand& dst, const VectorLoop& loop, Index max_blk, Describer& d,
                 Index max_rep) {
  const bool one_block = (loop.enabled & LaneSet::first(per_block(dst.at.dtype))) == loop.enabled;
  if (!one_block) require_block_stride(dst.blk, d);
  Walk results = walk_lanes("dst", dst, loop, max_blk, max_rep, d);
  add_accesses(results, Use::write, d);
  return results;
}

void require_block_stride(Index dst_blk, Describer& d) {
  if (dst_blk != 0 || !d.chip().split) return;
  d.reject(
      Kind::field_range,
      fmt::format(
          "{} is 0, which leaves the result undefined. Pass 1 for blocks that lie side by side",
          d.words()("dst_blk")));
}

void add_accesses(const Walk& walk, Use use, Describer& d) {
  for (const Span& span : walk.spans) d.access(walk.named, use, span);
}

void check_overlap(const Walk& dst, const Walk& src, Describer& d, bool may_accumulate) {
  const ByteRange to = extent_of(dst);
  const ByteRange from = extent_of(src);
  const ByteRange shared{std::max(to.begin, from.begin), std::min(to.end, from.end)};
  if (shared.size() <= 0) return;

  // Narrowing in place is safe, as the results trail the sources.
  const Operand& target = dst.named.operand;
  const bool same_form =
      dst.blk == src.blk && target.element_bytes() <= src.named.operand.element_bytes();
  if (clearly_allowed(dst, src, same_form, may_accumulate)) return;

  enum State : char { untouched, written_earlier, written_now };
  std::vector<char> states(shared.size(), untouched);
  const auto inside = [&](ByteRange run) {
    const Index begin = std::clamp(run.begin, shared.begin, shared.end);
    return std::span(states).subspan(begin - shared.begin,
                                     std::clamp(run.end, begin, shared.end) - begin);
  };
  const auto mark = [&](Index repeat, State state) {
    for_each_run_of(dst, repeat, [&](ByteRange run) { std::ranges::fill(inside(run), state); });
  };
  const auto forbid = [&](Index repeat, State state, std::string_view problem) {
    for_each_run_of(src, repeat, [&](ByteRange run) {
      const std::span<char> bytes = inside(run);
      const auto* found = static_cast<const char*>(std::memchr(bytes.data(), state, bytes.size()));
      if (found == nullptr) return;
      const Index at = shared.begin + (found - states.data());
      d.reject(Kind::overlap, fmt::format("repeat {} reads {} as {}, {}", repeat,
                                          element_text(*target.tensor, target.base, {at, at + 1}),
                                          src.named.role, problem));
    });
  };

  for (Index repeat = 0; repeat < dst.spans[0].outer_count; ++repeat) {
    if (!may_accumulate) {
      forbid(
          repeat, written_earlier,
          "which an earlier repeat wrote. Only a running add, sub, mul, max or min may, with dst "
          "as src1 and a repeat stride of 0");
    }
    const auto start = [&](const Walk& walk) {
      return walk.named.operand.address() + repeat * walk.spans[0].outer_stride;
    };
    if (!same_form || start(dst) != start(src)) {
      mark(repeat, written_now);
      forbid(repeat, written_now,
             "which it also writes. Source and destination must be identical or disjoint, and "
             "widening in place is unsafe");
    }
    mark(repeat, written_earlier);
  }
}

void flow_lanes(const VectorOperand& dst, const VectorOperand& src, const VectorLoop& loop,
                Describer& d, Flow::Form form) {
  if (!d.traces()) return;
  const Index width = std::min(per_block(dst.at.dtype), per_block(src.at.dtype));
  loop.enabled.for_each_run([&](Index first, Index count) {
    for (Index lane = first, lanes = 0; lane < first + count; lane += lanes) {
      lanes = std::min(first + count - lane, width - lane % width);
      d.flow({form, dst.at, lane_span(dst, lane, lanes, loop.repeat), src.at,
              lane_span(src, lane, lanes, loop.repeat)});
    }
  });
}

}  // namespace tiksim::isa
