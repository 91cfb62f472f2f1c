// Definitions of mmad and fixpipe.
#include <fmt/format.h>

#include <cmath>

#include "isa/describer.hpp"

namespace tiksim::isa {
namespace {

using enum Buffer;

/// A matrix of fractals, each 16 lines of `line_bytes`. The lines are a's and c's rows, but b's
/// columns.
struct Fractals {
  Index start;
  Index lines;
  Index bytes;  ///< Of one whole line, through all its fractals.
  Index line_bytes;
  Index down;    ///< Bytes to the fractal with the next 16 lines.
  Index across;  ///< Bytes to the fractal that continues these lines.

  /// The elements in use, without the padding.
  template <class Visit>
  void for_each_span(const Visit& visit) const {
    const Index tall = lines / kFractalRows;
    const Index rest = lines % kFractalRows;
    const Index wide = bytes / line_bytes;
    const Index edge = start + wide * across;
    const Index tail = bytes % line_bytes;
    if (tall > 0 && wide > 0)
      visit(Span{start, kFractalRows * line_bytes, wide, across, tall, down});
    if (rest > 0 && wide > 0) visit(Span{start + tall * down, rest * line_bytes, wide, across});
    if (tall > 0 && tail > 0) visit(Span{edge, tail, kFractalRows, line_bytes, tall, down});
    if (rest > 0 && tail > 0) visit(Span{edge + tall * down, tail, rest, line_bytes});
  }

  std::array<Span, 2> line(Index i) const {
    const Index at = start + i / kFractalRows * down + i % kFractalRows * line_bytes;
    const Index wide = bytes / line_bytes;
    return {Span{at, line_bytes, wide, across}, Span{at + wide * across, bytes % line_bytes}};
  }
};

void trace_product(const Mmad& mmad, const Fractals& a, const Fractals& b, const Fractals& c,
                   Describer& d) {
  const auto gather = [&](const Span& to, const Operand& src, const Span& from) {
    if (!from.empty()) d.flow({Flow::Form::all, mmad.dst, to, src, from});
  };
  const Index size = mmad.dst.element_bytes();
  for (Index row = 0; row < mmad.args.m; ++row) {
    for (const Span& to : c.line(row)) {
      for (const Span& from : a.line(row)) gather(to, mmad.a, from);
    }
  }
  for (Index col = 0; col < mmad.args.n; ++col) {
    const Span to{c.start + col / kFractalRows * c.across + col % kFractalRows * size, size,
                  c.lines, c.line_bytes};
    for (const Span& from : b.line(col)) gather(to, mmad.b, from);
    if (const Operand& bias = mmad.args.bias_tensor)
      gather(to, bias, {bias.address() + col * size, size});
  }
  if (!mmad.args.accumulate) return;
  c.for_each_span(
      [&](const Span& span) { d.flow({Flow::Form::each, mmad.dst, span, mmad.dst, span}); });
}

void unit_flag(UnitFlag flag, Describer& d) {
  if (flag == UnitFlag::off) return;
  d.needs(d.chip().features.unit_flag, "unit flag");
  d.footprint().unit_flag = true;
}

void fixpipe_layout(const Fixpipe& fix, Describer& d) {
  const FixpipeArgs& args = fix.args;
  const auto refuse_if = [&](bool wrong, std::string_view why) {
    if (wrong) d.reject(Kind::unsupported, std::string(d.words()(why)));
  };
  const bool nz = args.layout == FixLayout::nz;
  const bool to_l1 = fix.dst.buffer() == L1;
  refuse_if(to_l1 && fix.dst.dtype == fix.src.dtype,
            "the way to L1 has no 32-bit output. Convert to a narrower type, or go through GM");
  refuse_if(to_l1 && !nz, "row-major output goes to GM only. For L1 pass .layout = FixLayout::nz");
  refuse_if(args.channel_split && (!nz || fix.dst.dtype != DType::f32),
            "channel_split is for f32 output in the nz layout");
  refuse_if(args.channel_split && args.unit_flag != UnitFlag::off,
            "channel split excludes the unit flag. Order M and FIX with a flag");
  refuse_if(nz && args.nd_num > 1,
            "nd_num is for row-major output only. Issue one call for each matrix");
  if (nz) d.multiple("n_size", args.n_size, args.channel_split ? 8 : kFractalRows, "for nz output");
}

void fixpipe_conversion(const Fixpipe& fix, Describer& d) {
  const FixpipeArgs& args = fix.args;
  const bool quantises =
      fix.dst.element_bytes() == 1 || (fix.src.dtype == DType::i32 && fix.dst.dtype == DType::f16);
  const int words = (args.quant ? 1 : 0) + (args.quant_tensor ? 1 : 0);
  if (words != (quantises ? 1 : 0)) {
    d.reject(Kind::unsupported,
             fmt::format("{} to {} takes {}", name_of(fix.src.dtype), name_of(fix.dst.dtype),
                         quantises ? "either quant or quant_tensor" : "no quantisation word"));
  }
  const bool is_signed = fix.dst.dtype == DType::i8;
  if (args.quant && fix.dst.element_bytes() == 1 &&
      unpack_quant_word(*args.quant).is_signed != is_signed) {
    d.reject(Kind::unsupported,
             fmt::format("{} holds {}, so its quant word needs .is_signed = {}",
                         fix.dst.tensor->name, name_of(fix.dst.dtype), is_signed));
  }
  if (const float scale = unpack_quant_word(args.quant.value_or(0)).scale;
      scale != 0 && !std::isnormal(scale)) {
    d.reject(Kind::field_range,
             fmt::format("the scale is {}, but must not be infinite, NaN or subnormal", scale));
  }
  d.footprint().computes = args.relu || fix.dst.dtype != fix.src.dtype;

  if (const Operand& table = args.quant_tensor) {
    if (table.buffer() != FB || table.element_bytes() != 8) {
      d.reject(Kind::unsupported, "quant_tensor must hold 64-bit words, in L1 or FB");
    }
    d.operand({"quant_tensor", table});
    d.reads({"quant_tensor", table}, {table.address(), args.n_size * 8});
  }
}

}  // namespace

void define(const Mmad& mmad, Describer& d) {
  const MmadArgs& args = mmad.args;
  d.begin(Op::mmad, Pipe::M);
  d.types(mmad.dst.dtype, mmad.a.dtype, mmad.b.dtype);
  if (args.hf32 && mmad.a.dtype != DType::f32)
    d.reject(Kind::unsupported, "HF32 is for f32 operands");
  d.field("m", args.m, 0, kMax12);
  d.field("k", args.k, 0, kMax12);
  d.field("n", args.n, 0, kMax12);
  unit_flag(args.unit_flag, d);
  if (args.m == 0 || args.k == 0 || args.n == 0) return;
  d.operand({"dst", mmad.dst});
  d.operand({"a", mmad.a});
  d.operand({"b", mmad.b});
  d.bounds_hint("Its pitches follow from m, k and n, each rounded up to whole fractals");

  const Index size = mmad.dst.element_bytes();
  const Index depth = ceil_div(args.k * kBlockBytes, elements_per_block(mmad.a.dtype));
  const Index line = kFractalRows * size;
  const Index rows = round_up(args.m, kFractalRows);
  const Fractals a{mmad.a.address(),
                   args.m,
                   depth,
                   kBlockBytes,
                   fractal_pitch_of_a(mmad) * kFractalBytes,
                   args.m == 1 ? kBlockBytes : kFractalBytes};
  const Fractals b{mmad.b.address(), args.n,        depth,
                   kBlockBytes,      kFractalBytes, ceil_div(args.n, kFractalRows) * kFractalBytes};
  const Fractals c{mmad.dst.address(),  args.m,     args.n * size, line,
                   kFractalRows * line, rows * line};

  a.for_each_span([&](const Span& span) { d.reads({"a", mmad.a}, span); });
  b.for_each_span([&](const Span& span) { d.reads({"b", mmad.b}, span); });
  c.for_each_span([&](const Span& span) {
    d.writes({"dst", mmad.dst}, span);
    if (mmad.args.accumulate) d.reads({"dst", mmad.dst}, span);
  });
  const Index groups = ceil_div(args.n, kFractalRows);
  const Index unused = groups * line - c.bytes;
  d.access({"dst", mmad.dst}, Use::clobber,
           {c.start + args.m * line, (rows - args.m) * line, groups, c.across});
  d.access({"dst", mmad.dst}, Use::clobber,
           {c.start + (groups - 1) * c.across + line - unused, unused, args.m, line});

  if (const Operand& bias = args.bias_tensor) {
    d.needs(d.chip().has_path(L1, BT), "bias table. Copy the bias into L0C first, and accumulate");
    if (bias.buffer() != BT || bias.dtype != mmad.dst.dtype || args.accumulate) {
      d.reject(Kind::unsupported,
               fmt::format("bias_tensor must be {} in L1 or BT, and excludes accumulate",
                           name_of(mmad.dst.dtype)));
    }
    d.operand({"bias_tensor", bias});
    d.reads({"bias_tensor", bias}, {bias.address(), c.bytes});
  }

  Footprint& footprint = d.footprint();
  footprint.macs = args.m * args.k * args.n;
  footprint.computes = true;
  footprint.chained = (args.m / kFractalRows) * (args.n / kFractalRows) >= 10;
  if (d.traces()) trace_product(mmad, a, b, c, d);
}

void define(const Fixpipe& fix, Describer& d) {
  const auto& [dst, src, args, src_stride, dst_stride, atomic] = fix;
  d.begin(Op::fixpipe);
  d.route(dst, src, {{L0C, GM}, {L0C, L1}});
  d.types(dst.dtype, src.dtype, src.dtype);
  const bool row_major = args.layout == FixLayout::nd;
  const Index width = fixpipe_group_width(args, dst.dtype);
  d.field("n_size", args.n_size, 0, kMax12);
  d.field("m_size", args.m_size, 0, row_major ? 8192 : kMax16);
  d.field("nd_num", args.nd_num, 0, kMax16);
  unit_flag(args.unit_flag, d);
  if (args.n_size == 0 || args.m_size == 0 || args.nd_num == 0) return;
  fixpipe_layout(fix, d);
  d.field("src_stride", src_stride, 0, kMax16);
  d.field("dst_stride", dst_stride, 1, 0xFFFFFFFF);
  d.field("src_nd_stride", args.src_nd_stride, 0, 512);
  d.field("dst_nd_stride", args.dst_nd_stride, 0, kMax16);
  d.operand({"dst", dst}, row_major ? 0 : kBlockBytes);
  d.operand({"src", src}, 2 * kBlockBytes);
  fixpipe_conversion(fix, d);

  const Use use = d.store_use(dst, atomic);
  const Index in = src.element_bytes();
  const Index out = dst.element_bytes();
  const Index line = kFractalRows * in;
  for (Index matrix = 0; matrix < args.nd_num; ++matrix) {
    const Fractals from{src.address() + matrix * args.src_nd_stride * kTileElements * in,
                        args.m_size,
                        args.n_size * in,
                        line,
                        kFractalRows * line,
                        src_stride * line};
    const Index start = dst.address() + matrix * args.dst_nd_stride * out;
    const Span to = row_major ? Span{start, args.n_size * out, args.m_size, dst_stride * out}
                              : Span{start, args.m_size * width * out, args.n_size / width,
                                     dst_stride * kBlockBytes};
    from.for_each_span([&](const Span& span) { d.reads({"src", fix.src}, span); });
    d.access({"dst", dst}, use, to);
    // 8-bit groups are pairs of fractals. One that is left over stays 16 columns wide.
    const Index rest = row_major ? 0 : args.n_size % width;
    const Span last{start + to.count * to.stride, args.m_size * rest * out};
    d.access({"dst", dst}, use, last);
    d.footprint().moved_bytes += to.total_bytes() + last.bytes;

    const Index step = std::min(width, kFractalRows);
    for (Index col = 0; d.traces() && col < args.n_size; col += step) {
      const Index cols = std::min(step, args.n_size - col);
      const Span into = row_major
                            ? Span{start + col * out, cols * out, args.m_size, to.stride}
                            : Span{start + col / width * to.stride + col % width * out, cols * out,
                                   args.m_size, (col < args.n_size - rest ? width : rest) * out};
      const Index at = from.start + col / kFractalRows * from.across + col % kFractalRows * in;
      d.flow({Flow::Form::each, dst, into, src, {at, cols * in, args.m_size, line}});
      if (const Operand& table = args.quant_tensor) {
        d.flow({Flow::Form::each,
                dst,
                into,
                table,
                {table.address() + col * 8, cols * 8, args.m_size, 0}});
      }
    }
  }
  d.require_distinct_writes();
}

}  // namespace tiksim::isa
