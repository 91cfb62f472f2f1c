// The tree truncates single products, so the cube cannot help: each is made on the vector unit.
#include <algorithm>

#include "mbconv/launches.hpp"
#include "tiksim/tiles.hpp"

namespace tiksim::mbconv {
namespace {

using namespace tiles;

constexpr Index kGroup = per_block(DType::i32);

/// Copies a block of input channels, from `first` on, of each of some pixels to a dense tile.
using Gather = std::function<void(const Matrix& tile, Index first)>;

/// The tree over input[pixel, term] x filter[term, channel]. A repeat multiplies a row of the
/// filter by one pixel's input, which vbrcb has spread over a block.
void pointwise_sum(Core& core, Worker& worker, const Stage& stage, const Stack& stack,
                   const Matrix& filter, const Gather& gather) {
  const Index pixels = stack[0].rows();
  const Stack slab(core, stage.wide(), Worker::kSlab, filter.cols(), 1);
  const Stack spread(core, stage.wide(), pixels, kGroup * kGroup, 1);
  tree_sum(core, stage, stack, [&](const Matrix& tile, Index term) {
    const Ub<> weights = worker.filter_row(slab[0], filter, term);
    if (term % kGroup == 0) {
      const Matrix group = padded(tile.start, pixels, kGroup);
      gather(group, term);
      core.vbrcb(spread[0].ub(), group.ub(), {.repeat = pixels});
    }
    core.vmul(tile.ub(), weights, spread[0].ub(0, term % kGroup * kGroup),
              {.mask = tile.cols(),
               .repeat = pixels,
               .src1_blk = 0,
               .dst_rep = tile.pitch / kGroup,
               .src0_rep = 0});
  });
}

void run_patch(Core& core, Worker& worker, const Job& job, const Patch& patch, const Matrix& t) {
  const Stage& expand = job.block.expand();
  const Stage& project = job.block.project();
  const Matrix a = by_pixel(job.tensors.a);
  const auto filter = [&](Index stage, Extent channels) {
    return row_major(job.tensors.stages[stage].filter).col_block(channels.begin, channels.size);
  };

  for_each_chunk(expand.channels, [&](Extent channels) {
    const auto sum = [&](const Stack& stack, Extent batch) {
      const Stack inputs(core, expand.wide(), batch.size, Worker::kSlab, 1);
      const auto gather = [&](const Matrix& group, Index first) {
        if (first % Worker::kSlab == 0) {
          const Matrix from = a.col_block(first, Worker::kSlab);
          load_wide(core, inputs[0].col_block(0, from.cols()), a.dtype(), [&](const Matrix& to) {
            patch.input.for_each_run(batch, [&](Extent run, Index pixel) {
              copy(core, to.row_block(run.begin, run.size), from.row_block(pixel, run.size));
            });
          });
        }
        copy(core, group, inputs[0].col_block(first % Worker::kSlab, kGroup));
      };
      pointwise_sum(core, worker, expand, stack, filter(0, channels), gather);
    };
    worker.expand(patch, channels, {tree_tiles(expand), sum});
    worker.depthwise(patch, channels, [&](const Stack& stack, Extent batch) {
      const Index pitch = stack[0].pitch;
      copy(core, t.block(batch, {channels.begin, pitch}),
           padded(stack[0].start, batch.size, pitch));
    });
  });

  for_each_chunk(project.channels, [&](Extent channels) {
    const auto sum = [&](const Stack& stack, Extent batch) {
      pointwise_sum(core, worker, project, stack, filter(2, channels),
                    [&](const Matrix& group, Index first) {
                      copy(core, group, t.block(batch, {first, kGroup}));
                    });
    };
    worker.project(patch, channels, {tree_tiles(project), sum});
  });
}

}  // namespace

void launch_tree(Tik& tik, const Job& job) {
  const Patches& patches = job.patches;
  const Stage& project = job.block.project();
  tik.launch(Unit::vector, std::min(patches.count(), tik.chip().vector_cores), [&](Core& core) {
    Worker worker(core, job);
    const Stack t(core, project.wide(), patches.most_outputs(), round_up(project.terms, kGroup), 1);
    for (Index i = core.block_idx(); const auto patch = patches[i]; i += core.block_num()) {
      run_patch(core, worker, job, *patch, t[0]);
    }
  });
}

}  // namespace tiksim::mbconv
