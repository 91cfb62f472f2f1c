// Definitions of data_move, tensor_mov, data_move_pad and ND-to-NZ.
#include <fmt/format.h>

#include "isa/describer.hpp"

namespace tiksim::isa {
namespace {

using enum Buffer;

constexpr std::string_view kStridesAreGaps =
    "A stride is the gap between bursts, not their pitch: subtract the burst";

void require_same_type(Describer& d, const Operand& dst, const Operand& src) {
  if (dst.dtype == src.dtype) return;
  const bool through_l0c = dst.buffer() == L0C || src.buffer() == L0C;
  const std::string fix =
      through_l0c ? "Use tensor_mov, which converts on the way"
                  : fmt::format("Convert with {}, or reinterpret one", d.words()("vconv"));
  d.reject(Kind::unsupported,
           fmt::format("{} holds {} but {} holds {}. {}", dst.tensor->name, name_of(dst.dtype),
                       src.tensor->name, name_of(src.dtype), fix));
}

/// False where the copy does nothing.
bool burst_fields(Describer& d, Index nburst, Index burst, Index src_stride, Index dst_stride) {
  d.length("nburst", nburst, kMax12);
  d.length("burst", burst, kMax16);
  if (nburst == 0 || burst == 0) return false;
  d.field("src_stride", src_stride, 0, kMax16);
  d.field("dst_stride", dst_stride, 0, kMax16);
  if (nburst > 1) d.bounds_hint(kStridesAreGaps);
  return true;
}

void define_padded_load(const DataMovePad& move, Describer& d) {
  const auto& [dst, src, args, atomic] = move;
  const Index left = args.left_padding * dst.element_bytes();
  const Index slot =
      round_up(left + args.burst + args.right_padding * dst.element_bytes(), kBlockBytes);
  const Index pitch = slot + args.dst_gap * kBlockBytes;
  const Span from{src.address(), args.burst, args.nburst, args.burst + args.src_gap};
  const Span slots{dst.address(), slot, args.nburst, pitch};
  const Span data{dst.address() + left, args.burst, args.nburst, pitch};
  const Span tail{data.start + args.burst, slot - left - args.burst, args.nburst, pitch};

  const bool padded = args.left_padding > 0 || args.right_padding > 0;
  if (padded && !args.padding_value) {
    d.copies(dst, data, src, from);
    d.access({"dst", dst}, Use::clobber, {slots.start, left, args.nburst, pitch});
    d.access({"dst", dst}, Use::clobber, tail);
  } else {
    d.reads({"src", src}, from);
    d.writes({"dst", dst}, slots);
    d.flow({Flow::Form::each, dst, data, src, from});
  }
  if (!padded) {  // The tail repeats the burst's first element.
    d.flow({Flow::Form::all,
            dst,
            {tail.start, tail.bytes, 1, 0, args.nburst, pitch},
            src,
            {from.start, src.element_bytes(), 1, 0, args.nburst, from.stride}});
  }
  d.footprint().moved_bytes = slots.total_bytes();
  d.footprint().unknown = padded && args.padding_value && !args.padding_value->known;
}

void define_broadcast(const TensorMov& move, Describer& d) {
  const auto& [dst, src, args] = move;
  if (src.buffer() != UB) d.reject(Kind::unsupported, "a broadcast goes from UB to L0C");
  d.field("nburst", args.nburst, 1, 1);
  const Index to_row = kFractalRows * dst.element_bytes();
  const Index from_row = kFractalRows * src.element_bytes();
  d.copies(dst,
           {dst.address(), to_row, kFractalRows, to_row, args.burst_len, kFractalRows * to_row},
           src, {src.address(), from_row, kFractalRows, 0, args.burst_len, from_row});
  d.footprint().computes = dst.dtype != src.dtype;
}

}  // namespace

void define(const DataMove& move, Describer& d) {
  const auto& [dst, src, args, atomic] = move;
  d.begin(Op::data_move);
  d.route(dst, src,
          {{GM, L1},
           {GM, UB},
           {UB, GM},
           {UB, UB},
           {L1, UB},
           {UB, L1},
           {L0C, UB},
           {UB, L0C},
           {L1, GM},
           {L1, BT},
           {L1, FB}});
  const bool widens = dst.buffer() == BT && src.dtype == DType::f16 && dst.dtype == DType::f32;
  if (!widens) require_same_type(d, dst, src);
  d.field("sid", args.sid, 0, 15);
  if (!burst_fields(d, args.nburst, args.burst, args.src_stride, args.dst_stride)) return;
  d.operand({"dst", dst});
  d.operand({"src", src});

  const bool in_tiles = dst.buffer() == L0C || src.buffer() == L0C;
  const Index elements = args.burst * (in_tiles ? kTileElements : per_block(src.dtype));
  const auto bursts = [&](const Operand& side, Index gap) {
    const Index bytes = elements * side.element_bytes();
    return Span{side.address(), bytes, args.nburst, bytes + gap_bytes(side, gap)};
  };
  const Span to = bursts(dst, args.dst_stride);
  const Span from = bursts(src, args.src_stride);
  d.copies(dst, to, src, from, d.store_use(dst, atomic));
  if (to != from) d.require_apart();
}

void define(const TensorMov& move, Describer& d) {
  const auto& [dst, src, args] = move;
  d.begin(Op::tensor_mov);
  d.route(dst, src, {{L0C, UB}, {UB, L0C}});
  d.types(dst.dtype, src.dtype, src.dtype);
  if (!burst_fields(d, args.nburst, args.burst_len, args.src_stride, args.dst_stride)) return;
  d.operand({"dst", dst});
  d.operand({"src", src});

  const bool dequantises = src.dtype == DType::i32 && dst.dtype == DType::f16;
  const bool scales = args.deqscale || args.deq_tensor;
  if (src.buffer() != L0C && (scales || args.relu || dequantises)) {
    d.reject(Kind::unsupported, "scales and ReLU apply only on the way out of L0C");
  }
  if (dequantises && args.deqscale.has_value() == static_cast<bool>(args.deq_tensor)) {
    d.reject(Kind::unsupported, "i32 to f16 needs either deqscale or deq_tensor");
  }
  if (!dequantises && (args.deq_tensor || (scales && src.dtype != DType::f16))) {
    d.reject(Kind::unsupported, "deqscale is for i32 or f16 to f16, and deq_tensor for i32 to f16");
  }

  if (args.block_mode == BlockMode::broadcast) return define_broadcast(move, d);

  const Index unit = args.block_mode == BlockMode::matrix ? kTileElements : kFractalRows;
  const auto bursts = [&](const Operand& side, Index gap) {
    const Index step = (side.buffer() == L0C ? kTileElements : unit) * side.element_bytes();
    return Span{side.address(), unit * side.element_bytes(),
                args.burst_len, step,
                args.nburst,    args.burst_len * step + gap_bytes(side, gap)};
  };
  const Span to = bursts(dst, args.dst_stride);
  d.copies(dst, to, src, bursts(src, args.src_stride));
  d.footprint().computes = scales || args.relu || dst.dtype != src.dtype;

  if (const Operand& table = args.deq_tensor) {
    if (table.buffer() != UB || table.dtype != DType::f16)
      d.reject(Kind::unsupported, "deq_tensor must be f16 in UB");
    d.operand({"deq_tensor", table});
    d.reads({"deq_tensor", table}, {table.address(), kBlockBytes});
    const Index rows = args.burst_len * unit / kFractalRows;
    d.flow({Flow::Form::each,
            dst,
            {to.start, kBlockBytes, rows, kBlockBytes, to.outer_count, to.outer_stride},
            table,
            {table.address(), kBlockBytes, rows, 0, to.outer_count, 0}});
    d.require_apart();
  }
}

void define(const DataMovePad& move, Describer& d) {
  const auto& [dst, src, args, atomic] = move;
  d.begin(Op::data_move_pad);
  d.route(dst, src, {{GM, UB}, {UB, GM}});
  require_same_type(d, dst, src);
  d.types(dst.dtype, src.dtype, src.dtype);
  const bool loads = dst.buffer() == UB;
  d.length("nburst", args.nburst, kMax12);
  d.length("burst", args.burst, (1 << 21) - 1);
  if (args.nburst == 0 || args.burst == 0) return;
  d.multiple("burst", args.burst, src.element_bytes(), "B, whole elements");
  d.field("dst_gap", args.dst_gap, 0, 0xFFFFFFFF);
  d.field("src_gap", args.src_gap, 0, 0xFFFFFFFF);
  d.field("right_padding", args.right_padding, 0, loads ? per_block(src.dtype) : 0);
  d.field("left_padding", args.left_padding, 0, loads ? per_block(src.dtype) : 0);
  d.operand({"dst", dst});
  d.operand({"src", src});
  if (args.nburst > 1)
    d.bounds_hint(
        "In UB each burst takes whole 32 B blocks, and a gap counts blocks; in GM it counts bytes");

  if (loads) return define_padded_load(move, d);
  const Index pitch = round_up(args.burst, kBlockBytes) + args.src_gap * kBlockBytes;
  d.copies(dst, {dst.address(), args.burst, args.nburst, args.burst + args.dst_gap}, src,
           {src.address(), args.burst, args.nburst, pitch}, d.store_use(dst, atomic));
}

void define(const Nd2Nz& move, Describer& d) {
  const Operand& dst = move.dst;
  const Operand& src = move.src;
  d.begin(Op::data_move_nd2nz);
  d.route(dst, src, {{GM, L1}});
  require_same_type(d, dst, src);
  d.types(dst.dtype, src.dtype, src.dtype);
  d.field("nd_num", move.nd_num, 0, kMax12);
  d.field("nd_n", move.nd_n, 0, 16384);
  d.field("nd_d", move.nd_d, 0, kMax16);
  if (move.nd_num == 0 || move.nd_n == 0 || move.nd_d == 0) return;
  d.field("src_nd_stride", move.src_nd_stride, 0, kMax16);
  d.field("src_n_stride", move.src_n_stride, move.nd_n > 1 ? 1 : 0, kMax16);
  d.field("dst_c0_stride", move.dst_c0_stride, 1, 16384);
  d.field("dst_n_stride", move.dst_n_stride, 1, 16384);
  d.field("dst_nd_stride", move.dst_nd_stride, 0, 16384);
  if (move.nd_num > 1)
    d.multiple("dst_nd_stride", move.dst_nd_stride, per_block(dst.dtype), "elements, whole blocks");
  d.operand({"dst", dst});
  d.operand({"src", src});

  const Index size = src.element_bytes();
  const Index row_bytes = move.nd_d * size;
  const Span rows{src.address(), row_bytes,
                  move.nd_n,     move.src_n_stride * size,
                  move.nd_num,   move.src_nd_stride * size};
  d.reads({"src", src}, rows);
  for (Index matrix = 0; matrix < move.nd_num; ++matrix) {
    const Span blocks{dst.address() + matrix * move.dst_nd_stride * size,
                      kBlockBytes,
                      move.nd_n,
                      move.dst_n_stride * kBlockBytes,
                      ceil_div(row_bytes, kBlockBytes),
                      move.dst_c0_stride * kBlockBytes};
    d.writes({"dst", dst}, blocks);
    d.footprint().moved_bytes += blocks.total_bytes();
    for (Index group = 0; d.traces() && group < blocks.outer_count; ++group) {
      const Index bytes = std::min(kBlockBytes, row_bytes - group * kBlockBytes);
      d.flow({Flow::Form::each,
              dst,
              {blocks.start + group * blocks.outer_stride, bytes, blocks.count, blocks.stride},
              src,
              {rows.start + matrix * rows.outer_stride + group * kBlockBytes, bytes, rows.count,
               rows.stride}});
    }
  }
  d.require_distinct_writes();
}

}  // namespace tiksim::isa
