// Values of the instructions that move bytes as they are.
#include "values/floats.hpp"
#include "values/instructions.hpp"
#include "values/stores.hpp"

namespace tiksim::values {
namespace {

void load_padded(const isa::DataMovePad& move, Context& context) {
  const DataMovePadArgs& args = move.args;
  const Index size = move.dst.element_bytes();
  const Index left = args.left_padding * size;
  const Index end = left + args.burst;
  const Index slot = round_up(end + args.right_padding * size, kBlockBytes);
  const bool padded = args.left_padding > 0 || args.right_padding > 0;
  const std::uint64_t padding = bits_of(args.padding_value.value_or(0), move.dst.dtype);
  const std::byte* source = context.data(move.src);
  std::byte* target = context.data(move.dst);

  for (Index burst = 0; burst < args.nburst; ++burst) {
    const std::byte* from = source + burst * (args.burst + args.src_gap);
    std::byte* to = target + burst * (slot + args.dst_gap * kBlockBytes);
    std::memcpy(to + left, from, args.burst);
    if (slot == args.burst) continue;
    const std::uint64_t filler = padded ? padding : load_bits(from, size);
    fill_elements(to, left, filler, size);
    fill_elements(to + end, slot - end, filler, size);
  }
}

}  // namespace

void run(const isa::DataMove& move, Context& context) {
  const auto& [dst, src, args, atomic] = move;
  const bool in_tiles = dst.buffer() == Buffer::L0C || src.buffer() == Buffer::L0C;
  const Index elements = args.burst * (in_tiles ? kTileElements : per_block(src.dtype));
  const Index dst_pitch = elements * dst.element_bytes() + isa::gap_bytes(dst, args.dst_stride);
  const Index src_pitch = elements * src.element_bytes() + isa::gap_bytes(src, args.src_stride);
  const std::byte* from = context.data(src);
  Destination destination(dst, atomic, context);

  for (Index burst = 0; burst < args.nburst; ++burst) {
    if (dst.dtype == src.dtype) {
      destination.write(burst * dst_pitch, from + burst * src_pitch,
                        elements * src.element_bytes());
    } else {
      simd().widen(from + burst * src_pitch, src.dtype, elements,
                   reinterpret_cast<float*>(context.data(dst) + burst * dst_pitch));
    }
  }
}

void run(const isa::DataMovePad& move, Context& context) {
  const auto& [dst, src, args, atomic] = move;
  if (dst.buffer() == Buffer::UB) return load_padded(move, context);
  const Index src_pitch = round_up(args.burst, kBlockBytes) + args.src_gap * kBlockBytes;
  const std::byte* from = context.data(src);
  Destination destination(dst, atomic, context);
  for (Index burst = 0; burst < args.nburst; ++burst) {
    destination.write(burst * (args.burst + args.dst_gap), from + burst * src_pitch, args.burst);
  }
}

void run(const isa::Nd2Nz& move, Context& context) {
  // Pitches are often powers of two, which crowd into few sets of the host's cache. So a few rows
  // go at once, to fill whole lines; and the next are fetched early, as they lie pages away.
  constexpr Index kRowsAtOnce = 4;
  constexpr Index kRowsAhead = 8;
  constexpr Index kHostLineBytes = 64;
  const Index size = move.src.element_bytes();
  const Index whole = round_down(move.nd_d * size, kBlockBytes);
  const Index rest = move.nd_d * size - whole;
  const Index src_pitch = move.src_n_stride * size;
  const Index dst_pitch = move.dst_n_stride * kBlockBytes;
  const Index group_blocks = move.dst_c0_stride;

  for (Index matrix = 0; matrix < move.nd_num; ++matrix) {
    const std::byte* source = context.data(move.src) + matrix * move.src_nd_stride * size;
    std::byte* target = context.data(move.dst) + matrix * move.dst_nd_stride * size;
    for (Index first = 0; first < move.nd_n; first += kRowsAtOnce) {
      const Index end = std::min(first + kRowsAtOnce, move.nd_n);
      for (Index row = first + kRowsAhead; row < std::min(end + kRowsAhead, move.nd_n); ++row) {
        for (Index at = 0; at < whole + kBlockBytes; at += kHostLineBytes) {
          __builtin_prefetch(source + row * src_pitch + at, 0, 2);
        }
      }
      for (Index at = 0; at < whole; at += kBlockBytes) {
        for (Index row = first; row < end; ++row) {
          std::memcpy(target + row * dst_pitch + at * group_blocks, source + row * src_pitch + at,
                      kBlockBytes);
        }
      }
      for (Index row = first; rest > 0 && row < end; ++row) {
        std::byte* to = target + row * dst_pitch + whole * group_blocks;
        std::memset(to, 0, kBlockBytes);
        std::memcpy(to, source + row * src_pitch + whole, rest);
      }
    }
  }
}

void run(const isa::MoveCmpMask& move, Context& context) {
  std::memcpy(context.data(move.dst), context.data(move.src), 16);
}

void run(const isa::ScalarWrite& write, Context& context) {
  const Operand& dst = write.dst;
  if (write.src) std::memmove(context.data(dst), context.data(write.src), dst.element_bytes());
  if (write.value)
    store_bits(context.data(dst), bits_of(*write.value, dst.dtype), dst.element_bytes());
}

}  // namespace tiksim::values
