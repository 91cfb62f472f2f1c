// Definitions of the vector instructions that work lane by lane.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "isa/walk.hpp"

namespace tiksim::isa {
namespace {

bool is_running_accumulation(const Elementwise& vector) {
  const Op op = vector.op;
  const DType type = vector.dst.at.dtype;
  return (op == Op::vadd || op == Op::vsub || op == Op::vmul || op == Op::vmax || op == Op::vmin) &&
         (type == DType::f16 || type == DType::f32 || type == DType::i32) &&
         vector.dst.at.address() == vector.src1.at.address() &&
         (vector.dst.rep == 0 || vector.src1.rep == 0);
}

Index longest_repeat_stride(Describer& d) { return d.footprint().op == Op::vcopy ? kMax12 : kMax8; }

void read_source(std::string_view role, const VectorOperand& src, const Walk& dst,
                 const VectorLoop& loop, Index max_blk, Describer& d, bool may_accumulate = false) {
  const Walk walk = walk_lanes(role, src, loop, max_blk, longest_repeat_stride(d), d);
  add_accesses(walk, Use::read, d);
  check_overlap(dst, walk, d, may_accumulate);
}

/// An integer may be given signed or as a bit pattern, but loses no digits.
void check_integer_scalar(const Immediate& scalar, DType type, Describer& d) {
  const Index bits = 8 * size_of(type);
  if (is_float(type) || !scalar.known || bits == 64) return;
  if (scalar.is_integer) {
    d.field("the scalar", scalar.integer, -(Index{1} << (bits - 1)), (Index{1} << bits) - 1);
  } else if (scalar.real != std::trunc(scalar.real)) {
    d.reject(Kind::field_range,
             fmt::format("the scalar is {}, but {} takes whole numbers. Convert the tensor first",
                         scalar.real, name_of(type)));
  }
}

void check_conversion(const Convert& convert, Describer& d) {
  const DType from = convert.src.at.dtype;
  const DType to = convert.dst.at.dtype;
  if (!d.chip().converts(from, to, convert.round_mode)) {
    std::vector<std::string_view> modes;
    for (const Round mode : d.chip().roundings[from][to]) modes.push_back(d.words()(name_of(mode)));
    const std::string pair = fmt::format("{} to {}", name_of(from), name_of(to));
    d.needs(!modes.empty(), "conversion from " + pair);
    d.needs(false,
            fmt::format("{} {} for {}; it has {}", d.words()("round_mode"),
                        d.words()(name_of(convert.round_mode)), pair, fmt::join(modes, ", ")));
  }
  if (convert.deqscale.has_value() != (from == DType::i32 && to == DType::f16)) {
    d.reject(Kind::unsupported,
             d.words().format("i32 to f16 needs a deqscale, and no other conversion takes one"));
  }
}

/// Only the source that a lane's bit picks reaches the result, so a select can drop padding.
void trace_selection(const Select& select, Describer& d) {
  const VectorLoop& loop = select.loop;
  const Index step = select.sel.buffer() == Buffer::UB ? loop.lanes / 8 : 0;
  const std::byte* bits = d.peek(select.sel);
  if (bits == nullptr) {
    flow_lanes(select.dst, select.src0, loop, d, Flow::Form::either);
    if (select.src1) flow_lanes(select.dst, select.src1, loop, d, Flow::Form::either);
  }
  for (Index lane = 0; lane < loop.lanes; ++lane) {
    if (!loop.enabled.has(lane)) continue;
    d.flow({Flow::Form::all,
            select.dst.at,
            lane_span(select.dst, lane, 1, loop.repeat),
            select.sel,
            {select.sel.address() + lane / 8, 1, 1, 0, loop.repeat, step}});
    for (Index repeat = 0; bits != nullptr && repeat < loop.repeat; ++repeat) {
      const bool first =
          (std::to_integer<int>(bits[repeat * step + lane / 8]) >> lane % 8 & 1) != 0;
      const VectorOperand& picked = first ? select.src0 : select.src1;
      const auto element = [&](const VectorOperand& operand) {
        return Span{operand.at.address() + operand.offset(repeat, lane),
                    operand.at.element_bytes()};
      };
      if (picked)
        d.flow({Flow::Form::each, select.dst.at, element(select.dst), picked.at, element(picked)});
    }
  }
}

}  // namespace

void define(const Elementwise& vector, Describer& d) {
  const auto& [op, loop, dst, src0, src1, scalar, round_en] = vector;
  d.begin(op, Pipe::V);
  const bool two_sources = takes_two_sources(op);
  const DType first = op == Op::vector_dup ? dst.at.dtype : src0.at.dtype;
  d.types(dst.at.dtype, first, two_sources ? src1.at.dtype : first);
  if (op == Op::vshl || op == Op::vshr) {
    d.field("the shift", scalar.is_integer ? scalar.integer : -1, 0, 8 * size_of(first));
  }
  if (op != Op::vadddeqrelu) check_integer_scalar(scalar, first, d);
  if (round_en && (op != Op::vshr || first == DType::u16 || first == DType::u32)) {
    d.reject(Kind::unsupported, "round_en is for vshr of signed elements");
  }
  if (!check_loop(loop, d)) return;
  d.footprint().unknown = !scalar.known;
  d.footprint().computes = op != Op::vcopy;

  const Index max_blk = two_sources ? kMax8 : kMax16;
  const Walk results = write_lanes(dst, loop, max_blk, d, longest_repeat_stride(d));
  if (op != Op::vector_dup) {
    read_source(two_sources ? "src0" : "src", src0, results, loop, max_blk, d);
    flow_lanes(dst, src0, loop, d);
  }
  if (two_sources) {
    read_source("src1", src1, results, loop, max_blk, d, is_running_accumulation(vector));
    flow_lanes(dst, src1, loop, d);
  }
  if (reads_its_destination(op)) {
    read_source("dst", dst, results, loop, max_blk, d);
    flow_lanes(dst, dst, loop, d);
  }
}

void define(const Convert& convert, Describer& d) {
  d.begin(Op::vconv, Pipe::V);
  check_conversion(convert, d);
  if (!check_loop(convert.loop, d)) return;
  if (convert.dst.at.dtype == DType::i4 || convert.src.at.dtype == DType::i4) {
    convert.loop.enabled.for_each_run([&](Index first, Index count) {
      if (first % 2 != 0 || count % 2 != 0)
        d.reject(Kind::field_range,
                 "two lanes of i4 share a byte, so the mask or the count must take both");
    });
  }
  const Convert bytes = in_pairs(convert);
  const Walk results = write_lanes(bytes.dst, bytes.loop, kMax16, d);
  read_source("src", bytes.src, results, bytes.loop, kMax16, d);
  flow_lanes(bytes.dst, bytes.src, bytes.loop, d);
}

Convert in_pairs(Convert convert) {
  if (convert.dst.at.dtype != DType::i4 && convert.src.at.dtype != DType::i4) return convert;
  std::uint64_t pairs = 0;
  for (Index pair = 0; pair < 64; ++pair)
    pairs |= std::uint64_t{convert.loop.enabled.has(2 * pair) ? 1U : 0U} << pair;
  convert.loop.enabled = LaneSet(0, pairs);
  convert.loop.lanes /= 2;
  for (DType* type : {&convert.dst.at.dtype, &convert.src.at.dtype})
    *type = *type == DType::i4 ? DType::u8 : DType::u32;
  return convert;
}

void define(const Comparison& compare, Describer& d) {
  const auto& [op, how, loop, dst, src0, src1, scalar] = compare;
  d.begin(op, Pipe::V);
  d.types(src0.at.dtype, src0.at.dtype, (op == Op::vcmpvs ? src0 : src1).at.dtype);
  check_integer_scalar(scalar, src0.at.dtype, d);
  if (!is_float(src0.at.dtype) && how != Compare::eq)
    d.reject(Kind::unsupported, "integers compare only for equality");
  if (!check_loop(loop, d)) return;
  if (op == Op::vcmp && loop.repeat > 1)
    d.reject(Kind::field_range, "the compare mask holds one repeat. Compare fewer elements");

  const Index bytes = loop.lanes / 8;
  d.operand({"dst", dst});
  d.writes({"dst", dst}, {dst.address(), op == Op::vcmp ? 16 : loop.repeat * bytes});
  d.footprint().unknown = !scalar.known;
  add_accesses(walk_lanes("src0", src0, loop, op == Op::vcmpvs ? kMax16 : kMax8, kMax8, d),
               Use::read, d);
  if (op != Op::vcmpvs) add_accesses(walk_lanes("src1", src1, loop, kMax8, kMax8, d), Use::read, d);
  if (loop.repeat > 1) d.require_apart();

  for (Index byte = 0; d.traces() && byte < bytes; ++byte) {
    const LaneSet lanes = loop.enabled & LaneSet::first(8 * byte + 8);
    lanes.for_each_run([&](Index first, Index count) {
      const Index begin = std::max(first, 8 * byte);
      if (begin >= first + count) return;
      for (const VectorOperand* src : {&compare.src0, &compare.src1}) {
        if (!*src) continue;
        d.flow({Flow::Form::packed,
                compare.dst,
                {compare.dst.address() + byte, 1, 1, 0, compare.loop.repeat, bytes},
                src->at,
                lane_span(*src, begin, first + count - begin, compare.loop.repeat)});
      }
    });
  }
}

void define(const Select& select, Describer& d) {
  const auto& [loop, dst, sel, src0, src1, scalar] = select;
  d.begin(Op::vsel, Pipe::V);
  d.types(dst.at.dtype, src0.at.dtype, src1 ? src1.at.dtype : src0.at.dtype);
  d.operand({"sel", sel});
  const bool streams = sel.buffer() == Buffer::UB;
  if (streams)
    d.needs(d.chip().features.select_from_ub,
            "selector in UB. Use mov_tensor_to_cmpmask, a repeat at a time");
  if (!check_loop(loop, d)) return;
  d.footprint().unknown = !scalar.known;

  const Walk results = write_lanes(dst, loop, kMax8, d);
  Walk bits{{"sel", sel}, 0};
  loop.enabled.for_each_run([&](Index first, Index count) {
    bits.spans.push_back({select.sel.address() + first / 8, ceil_div(first + count, 8) - first / 8,
                          1, 0, select.loop.repeat, streams ? select.loop.lanes / 8 : 0});
  });
  add_accesses(bits, Use::read, d);
  if (streams) check_overlap(results, bits, d);
  read_source("src0", src0, results, loop, kMax8, d);
  if (src1) read_source("src1", src1, results, loop, kMax8, d);
  if (d.traces()) trace_selection(select, d);
}

void define(const MoveCmpMask& move, Describer& d) {
  d.begin(Op::mov_cmpmask, Pipe::V);
  d.operand({"dst", move.dst}, 16);
  d.operand({"src", move.src}, 16);
  d.copies(move.dst, {move.dst.address(), 16}, move.src, {move.src.address(), 16});
}

}  // namespace tiksim::isa
