// Definitions of the instructions that fill L0A and L0B.
#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "isa/describer.hpp"

namespace tiksim::isa {
namespace {

using enum Buffer;

bool repeats_every_16_bits(const Immediate& value, DType type) {
  if (size_of(type) <= 2) return true;
  const auto bits =
      type == DType::f32
          ? std::bit_cast<std::uint32_t>(static_cast<float>(value.real))
          : static_cast<std::uint32_t>(value.is_integer ? value.integer : std::llrint(value.real));
  return bits >> 16U == (bits & 0xFFFFU);
}

void load3d_fields(const Load3dArgs& args, Describer& d) {
  for (const Index pad : args.pad) d.field("pad", pad, 0, kMax8);
  d.field("l1_h", args.l1_h, 1, 32767);
  d.field("l1_w", args.l1_w, 1, 32767);
  d.field("c1_index", args.c1_index, 0, kMax12);
  d.field("stride_w", args.stride_w, 1, 63);
  d.field("stride_h", args.stride_h, 1, 63);
  d.field("filter_w", args.filter_w, 1, kMax8);
  d.field("filter_h", args.filter_h, 1, kMax8);
  d.field("fetch_filter_w", args.fetch_filter_w, 0, args.filter_w - 1);
  d.field("fetch_filter_h", args.fetch_filter_h, 0, args.filter_h - 1);
  d.field("left_top_w", args.left_top_w, -args.pad[0], 32767);
  d.field("left_top_h", args.left_top_h, -args.pad[2], 32767);
  d.field("dilation_filter_w", args.dilation_filter_w, 1, kMax8);
  d.field("dilation_filter_h", args.dilation_filter_h, 1, kMax8);
  d.field("jump_offset", args.jump_offset, 1, 127);
  d.field("repeat_mode", args.repeat_mode, 0, 1);
  d.field("repeat", args.repeat, 1, kMax8);
}

}  // namespace

void define(const Fill& fill, Describer& d) {
  const Operand& dst = fill.dst;
  d.begin(Op::fill);
  d.operand({"dst", dst});
  if (dst.buffer() != L1 && dst.buffer() != L0A && dst.buffer() != L0B) {
    d.reject(Kind::unsupported,
             fmt::format("{} is in {}, but fill is for L1, L0A and L0B. In UB use vector_dup",
                         dst.tensor->name, name_of(dst.buffer())));
  }
  d.footprint().pipe = dst.buffer() == L1 ? Pipe::MTE2 : Pipe::MTE1;
  d.types(dst.dtype, dst.dtype, dst.dtype);
  d.field("repeat", fill.repeat, 0, 32767);
  if (!repeats_every_16_bits(fill.value, dst.dtype)) {
    d.reject(Kind::field_range, fmt::format("{} as {} is not a repeated 16-bit pattern",
                                            fill.value.real, name_of(dst.dtype)));
  }
  d.writes({"dst", dst},
           {dst.address(), fill.repeat * (dst.buffer() == L1 ? kBlockBytes : kFractalBytes)});
  d.footprint().unknown = !fill.value.known;
}

void define(const Load2d& load, Describer& d) {
  const auto& [dst, src, args] = load;
  d.begin(Op::load2d);
  d.route(dst, src, {{L1, L0A}, {L1, L0B}, {GM, L0A}, {GM, L0B}, {GM, L1}});
  d.types(dst.dtype, src.dtype, src.dtype);
  d.field("index", args.index, 0, kMax16);
  d.field("repeat", args.repeat, 0, kMax8);
  d.field("dst_gap", args.dst_gap, 0, kMax16);
  d.field("src_stride", args.src_stride, 0, kMax16);
  d.field("sid", args.sid, 0, 15);
  if (args.dst_gap != 0) {
    d.needs(d.chip().features.load2d_dst_gap,
            "dst_gap. The fields are {index, repeat, dst_gap, src_stride, sid, if_transpose}, and "
            "TIK's load2dv1 lacks the third: name them, as in {.repeat = 2, .src_stride = 2}. For "
            "a real gap, issue one load for each fractal");
  }
  if (args.addr_mode == AddrMode::dec) {
    d.needs(d.chip().features.load2d_decrement, "decrementing address mode");
    d.needs(!d.chip().split || dst.buffer() == L1,
            "decrementing address mode but from GM to L1. Issue one load for each fractal");
  }
  if (args.if_transpose && (src.buffer() != L1 || src.element_bytes() != 2)) {
    d.reject(Kind::unsupported,
             "if_transpose needs 16-bit elements in L1. For other widths use load2d_transpose");
  }
  if (args.repeat == 0) return;
  d.operand({"dst", dst});
  d.operand({"src", src});
  d.bounds_hint("index, repeat and the strides count 512 B fractals");

  const Index step = (args.addr_mode == AddrMode::dec ? -1 : 1) * args.src_stride * kFractalBytes;
  const Span from{src.address() + args.index * kFractalBytes, kFractalBytes, args.repeat, step};
  const Span to{dst.address(), kFractalBytes, args.repeat, (1 + args.dst_gap) * kFractalBytes};
  if (!args.if_transpose || !d.traces()) return d.copies(dst, to, src, from);
  for (Index i = 0; i < args.repeat; ++i) {
    d.flow_transposed(dst, to.start + i * to.stride, src, from.start + i * step, kFractalRows,
                      kFractalRows);
  }
}

void define(const Load2dTranspose& load, Describer& d) {
  const Operand& dst = load.dst;
  const Operand& src = load.src;
  d.begin(Op::load2d_transpose);
  d.route(dst, src, {{L1, L0A}, {L1, L0B}});
  d.types(dst.dtype, src.dtype, src.dtype);
  d.field("index", load.index, 0, kMax16);
  d.field("repeat", load.repeat, 0, kMax8);
  d.field("src_stride", load.src_stride, 0, kMax16);
  d.field("dst_gap", load.dst_gap, 0, kMax16);
  d.field("dst_frac_gap", load.dst_frac_gap, 0, kMax16);
  if (src.dtype == DType::i4) d.needs(dst.buffer() == L0B, "transposing load of i4 but into L0B");
  if (load.repeat == 0) return;
  d.operand({"dst", dst});
  d.operand({"src", src});
  d.bounds_hint("index and src_stride count squares, and the gaps count fractals");

  const Index size = src.element_bytes();
  const Index fractals = fractals_in_square(src.dtype);
  const Index square = fractals * kFractalBytes;
  const Span from{src.address() + load.index * square, square, load.repeat,
                  load.src_stride * square};
  const Span to{dst.address(), kFractalBytes,
                fractals,      (1 + load.dst_frac_gap) * kFractalBytes,
                load.repeat,   (1 + load.dst_gap) * kFractalBytes};
  d.reads({"src", src}, from);
  d.writes({"dst", dst}, to);
  d.footprint().moved_bytes = to.total_bytes();
  d.require_distinct_writes();

  for (Index i = 0; d.traces() && i < to.runs(); ++i) {
    const Index half = i % fractals;
    const Index into = to.start + i / fractals * to.outer_stride + half * to.stride;
    const Index out_of = from.start + i / fractals * from.stride;
    if (src.dtype == DType::i4) {
      d.flow({Flow::Form::all,
              dst,
              {into, kFractalBytes},
              src,
              {out_of + half * 8, 8, 64, kBlockBytes}});
    } else if (size == 4) {
      d.flow_transposed(dst, into, src, out_of + half * 256, 8, 8);
      d.flow_transposed(dst, into + 256, src, out_of + kFractalBytes + half * 256, 8, 8);
    } else {
      d.flow_transposed(dst, into, src, out_of + half * kFractalRows, kFractalRows,
                        per_block(src.dtype));
    }
  }
}

void define(const Load3d& load, Describer& d) {
  const auto& [dst, src, args] = load;
  d.begin(Op::load3d);
  d.route(dst, src, {{L1, L0A}, {L1, L0B}, {L1, UB}});
  d.types(dst.dtype, src.dtype, src.dtype);
  load3d_fields(args, d);
  d.operand({"dst", dst});
  d.operand({"src", src});

  const auto [left, right, top, bottom] = args.pad;
  const Index spare_w = args.l1_w + left + right - args.dilation_filter_w * (args.filter_w - 1) - 1;
  const Index spare_h = args.l1_h + top + bottom - args.dilation_filter_h * (args.filter_h - 1) - 1;
  if (spare_w < 0 || spare_h < 0)
    d.reject(Kind::field_range, "the dilated filter is larger than the padded image");
  const Index out_w = spare_w / args.stride_w + 1;
  const Index pixels = out_w * (spare_h / args.stride_h + 1);
  const Index first_pixel =
      (args.left_top_h + top) / args.stride_h * out_w + (args.left_top_w + left) / args.stride_w;
  const Index first_tap =
      (args.c1_index * args.filter_h + args.fetch_filter_h) * args.filter_w + args.fetch_filter_w;

  const bool by_pixel = args.repeat_mode == 1;
  const Span to{dst.address(), kFractalBytes, args.repeat,
                (by_pixel ? args.jump_offset : 1) * kFractalBytes};
  d.writes({"dst", dst}, to);
  d.footprint().moved_bytes = to.total_bytes();
  d.footprint().unknown = !args.pad_value.known;

  for (Index i = 0; i < args.repeat; ++i) {
    const Index tap = first_tap + (by_pixel ? 0 : i);
    const Index begin = first_pixel + (by_pixel ? i * kFractalRows : 0);
    const Index end = std::min(begin + kFractalRows, pixels);
    const Index channel = tap / (args.filter_w * args.filter_h);
    const Index dx = tap % args.filter_w * args.dilation_filter_w - left;
    const Index dy = tap / args.filter_w % args.filter_h * args.dilation_filter_h - top;

    // Each output row gives one strided run: those of its pixels whose tap lies inside the image.
    for (Index row = begin / out_w; row * out_w < end; ++row) {
      const Index y = row * args.stride_h + dy;
      const Index first =
          std::max(begin - row * out_w, ceil_div(std::max<Index>(-dx, 0), args.stride_w));
      const Index stop = std::min(
          {end - row * out_w, out_w, ceil_div(std::max<Index>(args.l1_w - dx, 0), args.stride_w)});
      if (y < 0 || y >= args.l1_h || first >= stop) continue;
      const Index block = (channel * args.l1_h + y) * args.l1_w + first * args.stride_w + dx;
      const Span from{src.address() + block * kBlockBytes, kBlockBytes, stop - first,
                      args.stride_w * kBlockBytes};
      const Index into = to.start + i * to.stride + (row * out_w + first - begin) * kBlockBytes;
      d.reads({"src", src}, from);
      d.flow({Flow::Form::each, dst, {into, kBlockBytes, from.count, kBlockBytes}, src, from});
    }
  }
}

}  // namespace tiksim::isa
