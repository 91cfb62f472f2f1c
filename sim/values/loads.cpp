// Values of the instructions that fill L0A and L0B.
#include "isa/img2col.hpp"
#include "values/floats.hpp"
#include "values/instructions.hpp"
#include "values/stores.hpp"

namespace tiksim::values {
namespace {

/// One of the two fractals of a transposed square. An 8-bit square has 32 x 32 elements and is cut
/// between rows; a 32-bit square has 16 x 16 and is cut between columns.
template <Index kSize>
void transpose_half(const std::byte* square, Index half, std::byte* to) {
  constexpr Index kWidth = kBlockBytes / kSize;
  for (Index row = 0; row < kFractalRows; ++row) {
    for (Index col = 0; col < kWidth; ++col) {
      const Index from =
          kSize == 1 ? col * kWidth + half * kFractalRows + row
                     : (row / kWidth * kFractalRows + half * kWidth + col) * kWidth + row % kWidth;
      std::memcpy(to + (row * kWidth + col) * kSize, square + from * kSize, kSize);
    }
  }
}

/// One of the four fractals of a transposed square of 64 x 64 elements of i4.
void transpose_quarter(const std::byte* square, Index quarter, std::byte* to) {
  for (Index row = 0; row < kFractalRows; ++row) {
    const Index col = quarter * kFractalRows + row;
    const auto half_byte = [&](Index line) {
      return square[line * kBlockBytes + col / 2] >> 4 * (col % 2) & std::byte{15};
    };
    for (Index i = 0; i < kBlockBytes; ++i)
      to[row * kBlockBytes + i] = half_byte(2 * i) | half_byte(2 * i + 1) << 4U;
  }
}

}  // namespace

void run(const isa::Fill& fill, Context& context) {
  const Operand& dst = fill.dst;
  const Index unit = dst.buffer() == Buffer::L1 ? kBlockBytes : kFractalBytes;
  fill_elements(context.data(dst), fill.repeat * unit, bits_of(fill.value, dst.dtype),
                dst.element_bytes());
}

void run(const isa::Load2d& load, Context& context) {
  const Load2dArgs& args = load.args;
  const Index step = args.addr_mode == AddrMode::dec ? -args.src_stride : args.src_stride;
  const std::byte* source = context.data(load.src);
  std::byte* target = context.data(load.dst);
  const auto copy = args.if_transpose ? simd().transpose : simd().copy_fractal;
  for (Index i = 0; i < args.repeat; ++i) {
    copy(source + (args.index + i * step) * kFractalBytes,
         target + i * (1 + args.dst_gap) * kFractalBytes);
  }
}

void run(const isa::Load2dTranspose& load, Context& context) {
  const Index size = load.src.element_bytes();
  const Index square_bytes = isa::fractals_in_square(load.src.dtype) * kFractalBytes;
  const std::byte* source = context.data(load.src);
  std::byte* target = context.data(load.dst);
  for (Index i = 0; i < load.repeat; ++i) {
    const std::byte* square = source + (load.index + i * load.src_stride) * square_bytes;
    std::byte* to = target + i * (1 + load.dst_gap) * kFractalBytes;
    if (size == 2) {
      simd().transpose(square, to);
    } else if (load.src.dtype == DType::i4) {
      for (Index quarter = 0; quarter < 4; ++quarter)
        transpose_quarter(square, quarter, to + quarter * (1 + load.dst_frac_gap) * kFractalBytes);
    } else {
      const auto transpose = size == 1 ? transpose_half<1> : transpose_half<4>;
      transpose(square, 0, to);
      transpose(square, 1, to + (1 + load.dst_frac_gap) * kFractalBytes);
    }
  }
}

void run(const isa::Load3d& load, Context& context) {
  const auto& [dst, src, args] = load;
  const auto [left, right, top, bottom] = args.pad;
  const auto outputs = [](Index padded, Index filter, Index dilation, Index stride) {
    return (padded - dilation * (filter - 1) - 1) / stride + 1;
  };
  const Index out_w =
      outputs(args.l1_w + left + right, args.filter_w, args.dilation_filter_w, args.stride_w);
  const Index out_h =
      outputs(args.l1_h + top + bottom, args.filter_h, args.dilation_filter_h, args.stride_h);
  const Index first_pixel =
      (args.left_top_h + top) / args.stride_h * out_w + (args.left_top_w + left) / args.stride_w;
  const Index first_tap =
      (args.c1_index * args.filter_h + args.fetch_filter_h) * args.filter_w + args.fetch_filter_w;
  const bool by_pixel = args.repeat_mode == 1;

  std::array<std::byte, kBlockBytes> padding{};
  fill_elements(padding.data(), kBlockBytes, bits_of(args.pad_value, dst.dtype),
                dst.element_bytes());
  const std::byte* image = context.data(src);
  std::byte* target = context.data(dst);

  for (Index i = 0; i < args.repeat; ++i) {
    const Index tap = first_tap + (by_pixel ? 0 : i);
    const Index channel = tap / (args.filter_w * args.filter_h);
    const Index dx = tap % args.filter_w * args.dilation_filter_w - left;
    const Index dy = tap / args.filter_w % args.filter_h * args.dilation_filter_h - top;
    std::byte* fractal = target + i * (by_pixel ? args.jump_offset : 1) * kFractalBytes;
    for (Index row = 0; row < kFractalRows; ++row) {
      const Index pixel = first_pixel + (by_pixel ? i * kFractalRows : 0) + row;
      const Index x = pixel % out_w * args.stride_w + dx;
      const Index y = pixel / out_w * args.stride_h + dy;
      const bool inside =
          pixel < out_w * out_h && x >= 0 && x < args.l1_w && y >= 0 && y < args.l1_h;
      const Index block = (channel * args.l1_h + y) * args.l1_w + x;
      std::memcpy(fractal + row * kBlockBytes,
                  inside ? image + block * kBlockBytes : padding.data(), kBlockBytes);
    }
  }
}

void run(const isa::Load3dv2& load, Context& context) {
  const isa::Img2col window(load);
  const Index size = load.dst.element_bytes();
  const std::byte* l1 = context.data(load.src) - load.src.address();
  std::byte* to = context.data(load.dst);
  const std::uint64_t pad = bits_of(load.args.pad_value, load.dst.dtype);
  fill_elements(to, window.dst_bytes(), load.dst.dtype == DType::i4 ? pad % 16 * 0x11 : pad, size);

  for (const auto& [row, rows, col, cols, address, pitch] : window.pieces()) {
    const Index bytes = cols * kBlockBytes / isa::elements_per_block(load.src.dtype);
    for (Index i = 0; i < rows; ++i) {
      const std::byte* from = l1 + address + i * pitch;
      std::byte* into = to + window.place_of(row + i, col);
      const bool is_fractal = bytes == kBlockBytes && pitch == kBlockBytes &&
                              (row + i) % kFractalRows == 0 && rows - i >= kFractalRows;
      if (is_fractal && (!window.transposes() || size == 2)) {
        (window.transposes() ? simd().transpose : simd().copy_fractal)(from, into);
        i += kFractalRows - 1;
      } else if (window.transposes()) {
        for (Index j = 0; j < cols; ++j)
          store_bits(into + j * kBlockBytes, load_bits(from + j * size, size), size);
      } else {
        std::memcpy(into, from, bytes);
      }
    }
  }
}

}  // namespace tiksim::values
