#include "mbconv/patches.hpp"

#include <algorithm>

#include "mbconv/planes.hpp"
#include "tiksim/tiles.hpp"

namespace tiksim::mbconv {
namespace {

constexpr Index kMaxPatchSide = 128;
/// A patch of fewer pixels leaves rows of the cube idle, and is mostly rim.
constexpr Index kSmallestUsefulPatch = 16;

/// The most pixels of a default patch. With sum=exact every vector core has slots in GM for several
/// patches, and together they should hold less than the whole expanded tensor.
Index largest_default_patch(const Chip& chip, const Block& block) {
  const Index pixels = block.images * block.down.outputs() * block.across.outputs();
  const Index most = (pixels - 1) / (tiles::Channel::kDepth * chip.vector_cores);
  return block.exact && most >= kSmallestUsefulPatch ? most : pixels;
}

/// The outputs of patch `number` in one direction, and the inputs under them.
struct Cut {
  Cut(const Sweep& sweep, Index size, Index number)
      : output(tiles::piece_of(sweep.outputs(), number, size)),
        padded{output.begin * sweep.stride - sweep.before, sweep.reach(output.size)} {
    input.begin = std::clamp<Index>(padded.begin, 0, sweep.size);
    input.size = std::clamp<Index>(padded.end(), 0, sweep.size) - input.begin;
  }

  Extent output;
  Extent padded;
  Extent input;
};

}  // namespace

void Window::for_each_run(Extent pixels, const std::function<void(Extent, Index)>& visit) const {
  for (Index pixel = pixels.begin; pixel < pixels.end();) {
    const Index left = pixels.end() - pixel;
    const Index count = cols == pitch ? left : std::min(left, cols - pixel % cols);
    visit({pixel - pixels.begin, count}, first + pixel / cols * pitch + pixel % cols);
    pixel += count;
  }
}

Patches::Patches(const Block& block, Index rows, Index cols)
    : block_(block),
      rows_(std::min(rows, block.down.outputs())),
      cols_(std::min(cols, block.across.outputs())),
      down_(ceil_div(block.down.outputs(), rows_)),
      across_(ceil_div(block.across.outputs(), cols_)) {}

Patches::Patches(Tik& tik, const Block& block) : Patches(declare(tik, block)) {
  const std::string_view mend =
      most_outputs() > 1 ? "Lower patch_h or patch_w" : "Use fewer channels or a smaller filter";
  tiles::require_room(tik, Buffer::UB, held_bytes() + kScratchBytes,
                      "a patch of the expanded channels", mend);
  tiles::require_room(tik, Buffer::L1, l1_bytes(), "two patches of a", mend);
}

Patches Patches::declare(Tik& tik, const Block& block) {
  const Patches usual = fastest(tik.chip(), block);
  const Index rows =
      tik.param("patch_h", usual.rows_, "rows of c that a core makes at once", {1, kMaxPatchSide});
  const Index cols = tik.param("patch_w", usual.cols_, "and its columns", {1, kMaxPatchSide});
  const std::vector<ParamValue> sides{1, 2, 4, 7, 8, 10, 14, 16, 28};
  tik.tunable("patch_h", sides);
  tik.tunable("patch_w", sides);
  return {block, rows, cols};
}

/// Large patches expand fewer pixels twice, and small ones share out better.
Patches Patches::fastest(const Chip& chip, const Block& block) {
  // Rough passes of the vector unit over a pixel's channels, and a step's overhead in pixels.
  constexpr Index kOverhead = 24;
  const Index taps = block.depthwise().terms;
  const Index per_input = block.exact ? 16 : 8 * block.expand().terms;
  const Index per_output = block.exact ? 2 * taps + 20 : 8 * (taps + block.project().channels);

  const Index largest = largest_default_patch(chip, block);
  std::tuple best(std::numeric_limits<double>::infinity(), Index{1}, Index{1});
  for (Index rows = 1; rows <= std::min(kMaxPatchSide, block.down.outputs()); ++rows) {
    for (Index cols = 1; cols <= std::min(kMaxPatchSide, block.across.outputs()); ++cols) {
      const Patches tried(block, rows, cols);
      if (tried.most_outputs() > largest ||
          tried.held_bytes() + kScratchBytes > chip.usable(Buffer::UB) ||
          tried.l1_bytes() > chip.usable(Buffer::L1)) {
        break;
      }
      const Index each = (tried.most_inputs() + kOverhead) * per_input +
                         (tried.most_outputs() + kOverhead) * per_output;
      const auto rounds = static_cast<double>(ceil_div(tried.count(), chip.vector_cores));
      best = std::min(best, {rounds * static_cast<double>(each), rows, cols});
    }
  }
  return {block, std::get<1>(best), std::get<2>(best)};
}

std::optional<Patch> Patches::operator[](Index number) const {
  if (number >= count()) return {};
  const Index image = number / (down_ * across_);
  const Cut rows(block_.down, rows_, number / across_ % down_);
  const Cut cols(block_.across, cols_, number % across_);
  const auto window = [&](Extent down, Extent across, Index height, Index width) {
    return Window{(image * height + down.begin) * width + across.begin, down.size, across.size,
                  width};
  };
  const Index corner = (rows.input.begin - rows.padded.begin) * cols.padded.size +
                       cols.input.begin - cols.padded.begin;
  return Patch{window(rows.output, cols.output, block_.down.outputs(), block_.across.outputs()),
               window(rows.input, cols.input, block_.down.size, block_.across.size),
               {corner, rows.input.size, cols.input.size, cols.padded.size},
               rows.padded.size * cols.padded.size};
}

Index Patches::most_inputs() const {
  return std::min(block_.down.size, block_.down.reach(rows_)) *
         std::min(block_.across.size, block_.across.reach(cols_));
}

Index Patches::held_bytes() const {
  const Index channels = round_up(block_.expand().channels, 8);
  const Index depthwise_results = block_.exact ? 0 : most_outputs() * channels;
  return 4 * (most_padded() * std::min(kChunk, channels) + depthwise_results);
}

Index Patches::l1_bytes() const {
  if (!block_.exact) return 0;
  const Stage& expand = block_.expand();
  const DType type = plane_type(expand.input);
  return kStreamingBytes + 2 * std::ssize(plane_weights(expand.input)) * size_of(type) *
                               tiles::operand_space(type, most_inputs(), expand.terms);
}

}  // namespace tiksim::mbconv
