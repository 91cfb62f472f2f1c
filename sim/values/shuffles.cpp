// Values of the vector instructions that move elements across lanes.
#include "values/floats.hpp"
#include "values/instructions.hpp"
#include "values/stores.hpp"

namespace tiksim::values {
namespace {

using Fractal = std::array<std::byte, kFractalBytes>;

/// Element i of block j becomes element j of row i. A row of 8-bit elements takes half a block, and
/// one of 32-bit elements takes two.
void transpose_blocks(const Fractal& from, Index size, Fractal& to) {
  if (size == 2) return simd().transpose(from.data(), to.data());
  const Index rows = std::min(kFractalRows, kBlockBytes / size);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < kFractalRows; ++j) {
      std::memcpy(&to[i * (kFractalBytes / rows) + j * size], &from[j * kBlockBytes + i * size],
                  size);
    }
  }
}

}  // namespace

void run(const isa::Transpose& transpose, Context& context) {
  const auto tile = load<Fractal>(context.data(transpose.src));
  simd().transpose(tile.data(), context.data(transpose.dst));
}

void run(const isa::Scatter& scatter, Context& context) {
  const NchwconvArgs& args = scatter.args;
  const Index size = scatter.lists->src[0].element_bytes();
  const Index bytes = size == 1 ? kBlockBytes / 2 : kBlockBytes;
  std::array<const std::byte*, kFractalRows> sources{};
  std::array<std::byte*, kFractalRows> targets{};
  for (Index i = 0; i < kFractalRows; ++i) {
    sources[i] =
        context.data(scatter.lists->src[i]) + (args.src_high_half ? kBlockBytes - bytes : 0);
    targets[i] =
        context.data(scatter.lists->dst[i]) + (args.dst_high_half ? kBlockBytes - bytes : 0);
  }

  alignas(kBlockBytes) Fractal before;
  alignas(kBlockBytes) Fractal after;
  for (Index repeat = 0; repeat < args.repeat; ++repeat) {
    const Index steps = (args.repeat == 1 ? 1 : repeat) * kBlockBytes;
    for (Index i = 0; i < kFractalRows; ++i) {
      std::memcpy(&before[i * kBlockBytes], sources[i] + steps * args.src_rep, bytes);
    }
    transpose_blocks(before, size, after);
    for (Index i = 0; i < kFractalRows; ++i) {
      std::memcpy(targets[i] + steps * args.dst_rep, &after[i * kBlockBytes], bytes);
    }
  }
}

void run(const isa::Broadcast& broadcast, Context& context) {
  const BrcbArgs& args = broadcast.args;
  const Index size = broadcast.src.element_bytes();
  const std::byte* from = context.data(broadcast.src);
  std::byte* target = context.data(broadcast.dst);
  for (Index repeat = 0; repeat < args.repeat; ++repeat) {
    for (Index block = 0; block < 8; ++block, from += size) {
      fill_elements(target + (repeat * args.dst_rep + block * args.dst_blk) * kBlockBytes,
                    kBlockBytes, load_bits(from, size), size);
    }
  }
}

}  // namespace tiksim::values
