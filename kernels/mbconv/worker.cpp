#include "mbconv/worker.hpp"

#include <algorithm>

#include "tiksim/tiles.hpp"

namespace tiksim::mbconv {

using namespace tiles;

namespace {

/// UB beside the tiles: for a slab of a filter as it is widened; and for each pixel, its inputs as
/// they are widened and broadcast, or its results as they are narrowed.
constexpr Index kFilterBytes = 17 * 1024;
constexpr Index kBytesPerPixel = 512;

}  // namespace

Worker::Worker(Core& core, const Job& job)
    : core_(core),
      job_(job),
      expanded_(
          core.tensor<Buffer::UB>(job.block.expand().wide(), "expanded",
                                  {job.patches.most_padded(),
                                   std::min(kChunk, round_up(job.block.expand().channels, 8))})) {}

/// In batches of as many pixels as UB has room for.
void Worker::run_stage(Index index, Index pixels, Extent channels, const Summer& summer,
                       const Step& keep) {
  const Stage& stage = job_.block.stages[index];
  const Finisher finisher(core_, stage, job_.tensors.stages[index], channels, job_.block.saturate);
  const Index room = core_.chip().usable(Buffer::UB) - job_.patches.held_bytes() - kFilterBytes;
  const Index per_pixel = kBytesPerPixel + summer.tiles * 4 * round_up(channels.size, 8);
  // Eight pixels make whole repeats of any number of channels.
  const Index batches = ceil_div(pixels, round_down(std::min(kMaxRepeat, room / per_pixel), 8));
  for (Index i = 0; i < batches; ++i) {
    const Extent batch = share(pixels, i, batches, 8);
    const Stack stack(core_, stage.wide(), batch.size, channels.size, summer.tiles);
    summer.sum(stack, batch);
    finisher.finish(stack);
    keep(stack, batch);
  }
}

void Worker::expand(const Patch& patch, Extent channels, const Summer& summer) {
  const Matrix x = padded(expanded_, patch.padded_pixels, channels.size);
  if (patch.inside.pixels() < patch.padded_pixels) fill(core_, x.ub(), 0, padded_size(x));
  run_stage(0, patch.input.pixels(), channels, summer, [&](const Stack& stack, Extent batch) {
    patch.inside.for_each_run(batch, [&](Extent run, Index pixel) {
      copy_flat(core_, x.ub(pixel), stack[0].ub(run.begin), run.size * x.pitch);
    });
  });
}

void Worker::depthwise(const Patch& patch, Extent channels, const Step& keep) {
  const Block& block = job_.block;
  const Stage& stage = block.depthwise();
  const Matrix x = padded(expanded_, patch.padded_pixels, channels.size);
  const Matrix filter = job_.taps.block({0, stage.terms}, channels);
  const Index pixel_blocks = x.pitch / per_block(x.dtype());
  const Index step = block.across.stride * pixel_blocks;
  const Index at_once = step <= kMaxRepeat ? patch.output.cols : 1;

  const auto sum = [&](const Stack& stack, Extent batch) {
    const Stack slab(core_, stage.wide(), kSlab, channels.size, 1);
    const Addend product = [&](const Matrix& tile, Index tap) {
      const Ub<> weights = filter_row(slab[0], filter, tap);
      for (Index pixel = batch.begin; pixel < batch.end();) {
        const Index row = pixel / patch.output.cols;
        const Index col = pixel % patch.output.cols;
        const Index count = std::min({at_once, patch.output.cols - col, batch.end() - pixel});
        const Index under =
            (row * block.down.stride + tap / block.across.filter) * patch.inside.pitch +
            col * block.across.stride + tap % block.across.filter;
        core_.vmul(tile.ub(pixel - batch.begin), x.ub(under), weights,
                   {.mask = pixel == batch.begin ? Mask(channels.size) : kKeepMask,
                    .repeat = count,
                    .dst_rep = pixel_blocks,
                    .src0_rep = count > 1 ? step : 0,
                    .src1_rep = 0});
        pixel += count;
      }
    };
    if (!block.exact) return tree_sum(core_, stage, stack, product);
    exact_sum(core_, stage, stack, std::vector<Index>(stage.terms, 1), product);
  };
  run_stage(1, patch.output.pixels(), channels,
            {block.exact ? kExactTiles : tree_tiles(stage), sum}, keep);
}

void Worker::project(const Patch& patch, Extent channels, const Summer& summer) {
  const Matrix c = by_pixel(job_.tensors.c);
  run_stage(2, patch.output.pixels(), channels, summer, [&](const Stack& stack, Extent batch) {
    store_narrow(core_, stack[0], c.dtype(), [&](const Matrix& results) {
      patch.output.for_each_run(batch, [&](Extent run, Index pixel) {
        copy(core_, c.block({pixel, run.size}, channels), results.row_block(run.begin, run.size));
      });
    });
  });
}

Ub<> Worker::filter_row(const Matrix& slab, const Matrix& filter, Index term) {
  if (term % kSlab == 0) {
    const Matrix rows = filter.row_block(term, kSlab);
    load_wide(core_, slab.row_block(0, rows.rows()), rows);
  }
  return slab.ub(term % kSlab);
}

}  // namespace tiksim::mbconv
