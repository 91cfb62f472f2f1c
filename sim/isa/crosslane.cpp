// Definitions of the vector instructions that move data across lanes.
#include "isa/walk.hpp"

namespace tiksim::isa {

void define(const Reduce& reduce, Describer& d) {
  const VectorLoop& loop = reduce.loop;
  const Operand& dst = reduce.dst;
  d.begin(reduce.op, Pipe::V);
  d.types(dst.dtype, reduce.src.at.dtype, reduce.src.at.dtype);
  d.field("dst_rep", reduce.dst_rep, d.chip().features.reduce_stride_zero ? 0 : 1, kMax16);
  if (reduce.order != ReduceOrder::value_index) {
    d.needs(d.chip().features.reduce_order, "other order of results than value and index");
  }
  if (!check_loop(loop, d)) return;

  const Grouping grouping = grouping_of(reduce);
  d.operand({"dst", dst}, std::min(grouping.step_bytes, kBlockBytes));
  const auto results_of = [&](Index first, Index count) {
    const Index group = first / grouping.lanes;
    return Span{dst.address() + group * grouping.result_bytes,
                (ceil_div(first + count, grouping.lanes) - group) * grouping.result_bytes,
                1,
                0,
                loop.repeat,
                reduce.dst_rep * grouping.step_bytes};
  };
  Walk results{{"dst", dst}, reduce.src.blk};
  loop.enabled.for_each_run(
      [&](Index first, Index count) { results.spans.push_back(results_of(first, count)); });
  const Walk sources = walk_lanes("src", reduce.src, loop, kMax16, kMax16, d);
  add_accesses(sources, Use::read, d);
  add_accesses(results, Use::write, d);
  if (dst.buffer() == Buffer::UB) check_overlap(results, sources, d);
  if (reduce.across == Reduce::Across::resume) {
    add_accesses(results, Use::read, d);
    d.flow({Flow::Form::all, dst, results.spans[0], dst, results.spans[0]});
  }

  const Span kept{reduce.extreme.address(), 8};
  if (reduce.extreme) d.writes({"the register", reduce.extreme}, kept);

  if (!d.traces()) return;
  const Index width = std::min(grouping.lanes, per_block(dst.dtype));
  loop.enabled.for_each_run([&](Index first, Index count) {
    for (Index lane = first, lanes = 0; lane < first + count; lane += lanes) {
      lanes = std::min(first + count - lane, width - lane % width);
      d.flow({Flow::Form::all, dst, results_of(lane, lanes), reduce.src.at,
              lane_span(reduce.src, lane, lanes, loop.repeat)});
      if (!reduce.extreme) continue;
      d.flow({Flow::Form::all,
              reduce.extreme,
              {kept.start, kept.bytes, 1, 0, loop.repeat, 0},
              reduce.src.at,
              lane_span(reduce.src, lane, lanes, loop.repeat)});
    }
  });
}

void define(const Transpose& transpose, Describer& d) {
  const auto& [dst, src] = transpose;
  d.begin(Op::vtranspose, Pipe::V);
  d.types(dst.dtype, src.dtype, src.dtype);
  d.operand({"dst", dst});
  d.operand({"src", src});
  d.reads({"src", src}, {src.address(), kFractalBytes});
  d.writes({"dst", dst}, {dst.address(), kFractalBytes});
  if (dst.address() != src.address()) d.require_apart();
  d.flow_transposed(dst, dst.address(), src, src.address(), kFractalRows, kFractalRows);
}

void define(const Scatter& scatter, Describer& d) {
  const auto& dst = scatter.lists->dst;
  const auto& src = scatter.lists->src;
  const NchwconvArgs& args = scatter.args;
  d.begin(Op::vnchwconv, Pipe::V);
  d.field("repeat", args.repeat, 0, kMaxRepeat);
  d.field("dst_rep", args.dst_rep, 0, kMax16);
  d.field("src_rep", args.src_rep, 0, kMax16);
  if (args.repeat == 0) return;
  if (args.repeat == 1) d.bounds_hint("With repeat = 1 the strides are still added once; pass 0");

  const Index size = src[0].element_bytes();
  const auto blocks = [&](const Operand& entry, Index rep, bool high_half) {
    const Index start = entry.address() + (args.repeat == 1 ? rep * kBlockBytes : 0);
    if (size == 1)
      return Span{start + (high_half ? 16 : 0), 16, 1, 0, args.repeat, rep * kBlockBytes};
    return Span{start, kBlockBytes, 1, 0, args.repeat, rep * kBlockBytes};
  };
  Walk results{{"dst_list", dst[0]}};
  Walk sources{{"src_list", src[0]}};
  for (std::size_t i = 0; i < dst.size(); ++i) {
    d.types(dst[i].dtype, src[0].dtype, src[i].dtype);
    d.operand({"dst_list", dst[i]});
    d.operand({"src_list", src[i]});
    sources.spans.push_back(blocks(src[i], args.src_rep, args.src_high_half));
    results.spans.push_back(blocks(dst[i], args.dst_rep, args.dst_high_half));
    d.reads({"src_list", src[i]}, sources.spans.back());
    d.writes({"dst_list", dst[i]}, results.spans.back());
    if (dst[i].address() != src[i].address()) sources.blk = 0;  // So not identical.
  }
  check_overlap(results, sources, d);

  // Element i of source j becomes element j of row i; a 32-bit row takes two blocks.
  const Index per_row = size == 4 ? 2 : 1;
  for (Index i = 0; d.traces() && i < kFractalRows / per_row; ++i) {
    for (Index j = 0; j < kFractalRows; ++j) {
      const Index block = i * per_row + j * per_row / kFractalRows;
      Span to = results.spans[block];
      Span from = sources.spans[j];
      to.start += j % (kFractalRows / per_row) * size;
      from.start += i * size;
      to.bytes = from.bytes = size;
      d.flow({Flow::Form::each, dst[block], to, src[j], from});
    }
  }
}

void define(const Broadcast& broadcast, Describer& d) {
  const auto& [dst, src, args] = broadcast;
  d.begin(Op::vbrcb, Pipe::V);
  d.types(dst.dtype, src.dtype, src.dtype);
  d.field("repeat", args.repeat, 0, kMaxRepeat);
  d.field("dst_blk", args.dst_blk, 0, kMax16);
  d.field("dst_rep", args.dst_rep, 0, kMax16);
  if (args.repeat == 0) return;
  require_block_stride(args.dst_blk, d);
  d.operand({"dst", dst});
  d.operand({"src", src});

  const Index size = src.element_bytes();
  const Span to{dst.address(),
                kBlockBytes,
                8,
                args.dst_blk * kBlockBytes,
                args.repeat,
                args.dst_rep * kBlockBytes};
  d.reads({"src", src}, {src.address(), args.repeat * 8 * size});
  d.writes({"dst", dst}, to);
  d.require_apart();
  for (Index i = 0; d.traces() && i < 8; ++i) {
    d.flow({Flow::Form::all,
            dst,
            {to.start + i * to.stride, kBlockBytes, 1, 0, args.repeat, to.outer_stride},
            src,
            {src.address() + i * size, size, 1, 0, args.repeat, 8 * size}});
  }
}

}  // namespace tiksim::isa
