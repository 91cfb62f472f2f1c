#include "isa/img2col.hpp"

#include <utility>

#include "isa/describer.hpp"

namespace tiksim::isa {
namespace {

Index outputs_along(Index padded, Index filter, Index dilation, Index stride) {
  const Index spare = padded - dilation * (filter - 1) - 1;
  return spare < 0 ? 0 : spare / stride + 1;
}

/// False where the load does nothing.
bool check_fields(const Load3dv2Args& args, Index c0, Describer& d) {
  for (const Index pad : args.pad) d.field("pad", pad, 0, kMax8);
  d.field("l1_h", args.l1_h, 0, 32767);
  d.field("l1_w", args.l1_w, 0, 32767);
  d.field("channels", args.channels, 0, kMax16);
  d.field("k_extension", args.k_extension, 0, kMax16);
  d.field("m_extension", args.m_extension, 0, kMax16);
  d.field("k_start", args.k_start, 0, kMax16);
  d.field("m_start", args.m_start, 0, 32767);
  d.field("filter_w", args.filter_w, 0, 511);
  d.field("filter_h", args.filter_h, 0, 511);
  d.field("repeat", args.repeat, 0, kMax8);
  for (const Index size : {args.l1_h, args.l1_w, args.channels, args.k_extension, args.m_extension,
                           args.filter_w, args.filter_h, args.repeat}) {
    if (size == 0) return false;
  }
  d.field("stride_w", args.stride_w, 1, 63);
  d.field("stride_h", args.stride_h, 1, 63);
  d.field("dilation_filter_w", args.dilation_filter_w, 0, kMax8);
  d.field("dilation_filter_h", args.dilation_filter_h, 0, kMax8);
  d.field("repeat_stride", args.repeat_stride, 0, kMax16);
  if (args.boundary != 0) d.field("boundary", args.boundary, 1024, d.chip().capacity[Buffer::L1]);
  d.multiple("boundary", args.boundary, kBlockBytes, "to end with a block");
  d.multiple("k_start", args.k_start, c0, "to start at a fractal");
  if (const Index rest = args.channels % c0;
      rest != 0 && (c0 % rest != 0 || rest < (c0 == 64 ? 8 : 4))) {
    d.multiple("channels", args.channels, c0, "unless the rest is 4, 8, 16 or 32");
  }
  return true;
}

void trace_piece(const Load3dv2& load, const Img2col& window, const Img2col::Piece& piece,
                 Index bytes, Describer& d) {
  const Index size = load.dst.element_bytes();
  for (Index i = 0; i < piece.rows; ++i) {
    const Index to = load.dst.address() + window.place_of(piece.row + i, piece.col);
    const Index from = piece.address + i * piece.pitch;
    if (window.transposes()) {
      d.flow({Flow::Form::each,
              load.dst,
              {to, size, piece.cols, kBlockBytes},
              load.src,
              {from, size, piece.cols, size}});
    } else {
      d.flow({Flow::Form::each, load.dst, {to, bytes}, load.src, {from, bytes}});
    }
  }
}

}  // namespace

Img2col::Img2col(const Load3dv2& load)
    : args_(load.args),
      start_(load.src.address()),
      c0_(elements_per_block(load.src.dtype)),
      to_l0b_(load.dst.buffer() == Buffer::L0B),
      transposes_(to_l0b_ || args_.transpose) {
  // A plain matrix is one long row of pixels, so that each group of its columns is one piece.
  if (args_.pad == std::array<Index, 4>{} &&
      args_.filter_w * args_.filter_h * args_.stride_w * args_.stride_h == 1)
    args_.l1_w *= std::exchange(args_.l1_h, 1);
  const auto [left, right, top, bottom] = args_.pad;
  out_w_ = outputs_along(args_.l1_w + left + right, args_.filter_w, args_.dilation_filter_w,
                         args_.stride_w);
  out_h_ = outputs_along(args_.l1_h + top + bottom, args_.filter_h, args_.dilation_filter_h,
                         args_.stride_h);
  rows_each_ = round_up(args_.m_extension, to_l0b_ ? c0_ : kFractalRows);
  cols_each_ = round_up(args_.k_extension, c0_);
  rows_ = rows_each_ * (args_.repeats_along_k ? 1 : args_.repeat);
  cols_ = cols_each_ * (args_.repeats_along_k ? args_.repeat : 1);
}

Index Img2col::dst_bytes() const {
  return rows_ * (transposes_ ? round_up(cols_, kFractalRows) : cols_) * kBlockBytes / c0_;
}

Index Img2col::place_of(Index row, Index col) const {
  if (!transposes_) {
    return (row / kFractalRows * (cols_ / c0_) + col / c0_) * kFractalBytes +
           row % kFractalRows * kBlockBytes + col % c0_ * kBlockBytes / c0_;
  }
  // A column becomes a line of a fractal. L0A runs along the old rows first, and L0B across them.
  const Index fractal = to_l0b_ ? row / c0_ * ceil_div(cols_, kFractalRows) + col / kFractalRows
                                : col / kFractalRows * (rows_ / c0_) + row / c0_;
  return fractal * kFractalBytes + col % kFractalRows * kBlockBytes + row % c0_ * kBlockBytes / c0_;
}

std::vector<Img2col::Piece> Img2col::pieces() const {
  const Index taps = args_.filter_w * args_.filter_h;
  const Index in_whole_groups = round_down(args_.channels, c0_) * taps;
  std::vector<Piece> pieces;
  for (Index repeat = 0; repeat < args_.repeat; ++repeat) {
    const Index down = args_.repeats_along_k ? 0 : repeat;
    const Index across = repeat - down;
    const Index first_k = args_.k_start + across * args_.repeat_stride * c0_;
    const Index end = std::min(first_k + cols_each_, args_.channels * taps);
    for (Index k = first_k, cols = 0; k < end; k += cols) {
      cols = k < in_whole_groups ? c0_ : args_.channels % c0_;
      add_pieces(down * rows_each_, across * cols_each_ + k - first_k,
                 args_.m_start + down * args_.repeat_stride * kFractalRows, k, cols, pieces);
    }
  }
  return pieces;
}

/// The `cols` columns from `k` on are one tap of the filter, in one group of channels.
void Img2col::add_pieces(Index row, Index col, Index pixel, Index k, Index cols,
                         std::vector<Piece>& pieces) const {
  const Index group_columns = args_.filter_w * args_.filter_h * c0_;
  const Index tap = k % group_columns / cols;
  const Index dx = tap % args_.filter_w * args_.dilation_filter_w - args_.pad[0];
  const Index dy = tap / args_.filter_w * args_.dilation_filter_h - args_.pad[2];
  const Index pixel_bytes = cols * kBlockBytes / c0_;
  const Index image = start_ + k / group_columns * args_.l1_h * args_.l1_w * kBlockBytes;
  const Index pitch = args_.stride_w * pixel_bytes;

  const Index end = std::min(pixel + args_.m_extension, out_w_ * out_h_);
  for (Index at = pixel, count = 0; at < end; at += count) {
    const Index x = at % out_w_ * args_.stride_w + dx;
    const Index y = at / out_w_ * args_.stride_h + dy;
    count = 1;
    if (x < 0 || x >= args_.l1_w || y < 0 || y >= args_.l1_h) continue;
    count = std::min({end - at, out_w_ - at % out_w_, ceil_div(args_.l1_w - x, args_.stride_w)});
    Index address = image + (y * args_.l1_w + x) * pixel_bytes;
    if (args_.boundary != 0) {
      address %= args_.boundary;
      count = std::min(count, ceil_div(args_.boundary - address, pitch));
    }
    pieces.push_back({row + at - pixel, count, col, cols, address, pitch});
  }
}

void define(const Load3dv2& load, Describer& d) {
  const auto& [dst, src, args] = load;
  d.begin(Op::load3dv2);
  d.route(dst, src, {{Buffer::L1, Buffer::L0A}, {Buffer::L1, Buffer::L0B}});
  d.types(dst.dtype, src.dtype, src.dtype);
  const Index c0 = elements_per_block(src.dtype);
  if (!check_fields(args, c0, d)) return;
  d.operand({"dst", dst});
  d.operand({"src", src});

  const Img2col window(load);
  if (window.transposes() && src.element_bytes() == 1) {
    d.reject(Kind::unsupported,
             "it transposes only 16-bit and 32-bit elements, and to L0B it always transposes. Use "
             "load2d_transpose");
  }
  d.writes({"dst", dst}, {dst.address(), window.dst_bytes()});
  d.footprint().moved_bytes = window.dst_bytes();
  d.footprint().unknown = !args.pad_value.known;

  Span reads;  // Equal pieces at equal distances make one access.
  for (const Img2col::Piece& piece : window.pieces()) {
    const Span next{piece.address, piece.cols * kBlockBytes / c0, piece.rows, piece.pitch};
    if (d.traces()) trace_piece(load, window, piece, next.bytes, d);
    const Index step = reads.outer_count == 1 ? next.start - reads.start : reads.outer_stride;
    if (next.bytes == reads.bytes && next.count == reads.count && step > 0 &&
        next.start == reads.start + reads.outer_count * step) {
      reads.outer_stride = step;
      ++reads.outer_count;
    } else {
      d.reads({"src", src}, std::exchange(reads, next));
    }
  }
  d.reads({"src", src}, reads);
}

}  // namespace tiksim::isa
