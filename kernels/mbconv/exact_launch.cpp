// In each round a cube core serves two patches, one for each of its vector cores. They meet in GM:
// the cube sends the sums of stage 1, gets the results of stage 2, and sends the sums of stage 3.
#include <algorithm>

#include "mbconv/launches.hpp"
#include "mbconv/planes.hpp"
#include "tiksim/tiles.hpp"

namespace tiksim::mbconv {
namespace {

using namespace tiles;

constexpr Index kPair = 2;

/// Takes `kStreamingBytes` of L1.
Tiling tiling_for(DType type) {
  const Index depth = 256 / size_of(type);
  return {.m = 128, .n = kChunk, .k = depth, .l1_ka = depth, .l1_kb = depth, .l1_buffers = 2};
}

/// A 1x1 stage on the cube, which multiplies each plane of the input by each plane of the filter.
/// Products of equal weight are added there, and leave it as one part.
struct Pointwise {
  Pointwise(const Stage& stage, const Matrix& filter_planes) : filter(filter_planes) {
    const std::vector<Index> of_input = plane_weights(stage.input);
    const std::vector<Index> of_filter = plane_weights(stage.filter);
    for (Index i = 0; i < std::ssize(of_input); ++i) {
      for (Index j = 0; j < std::ssize(of_filter); ++j) {
        const Index weight = of_input[i] * of_filter[j];
        const Index part = std::ranges::find(weights, weight) - weights.begin();
        if (part == parts()) weights.push_back(weight);
        pairs.push_back({part, i, j});
      }
    }
  }

  Index parts() const { return std::ssize(weights); }

  /// `input` and `sums` are batches, of planes and of parts.
  void multiply(BlockGemm& gemm, const Matrix& sums, const Matrix& input, Extent channels) const {
    for (Index part = 0; part < parts(); ++part) {
      std::vector<Term> terms;
      for (const auto& [its_part, i, j] : pairs) {
        if (its_part != part) continue;
        terms.push_back({input.member(i), filter.member(j).block({0, filter.rows()}, channels)});
      }
      gemm.multiply(sums.member(part), terms);
    }
  }

  /// The vector core's side: adds the parts.
  Worker::Summer summer(Core& core, const Stage& stage, const Matrix& sums) const {
    return {kExactTiles, [this, &core, &stage, sums](const Stack& stack, Extent batch) {
              exact_sum(core, stage, stack, weights, [&](const Matrix& tile, Index part) {
                copy(core, tile, sums.member(part).row_block(batch.begin, batch.size));
              });
            }};
  }

  Matrix filter;
  std::vector<Index> weights;
  std::vector<std::array<Index, 3>> pairs;  ///< A part, and the two planes.
};

/// One core's end of a channel whose slots hold a batch of matrices for each patch of the pair.
class Exchange {
 public:
  /// The slot of the present turn, for vector core `side`.
  using Slot = std::function<Matrix(Index side, Index rows, Index cols)>;

  Exchange(Core& core, const Channel& channel, Unit producer, Index members)
      : core_(core),
        channel_(channel),
        members_(members),
        turns_(core, producer, Channel::kDepth, 2 * channel.id) {}

  void send(const std::function<void(const Slot&)>& stores) {
    turns_.produce([&] { stores(next_slot()); });
  }
  void receive(const std::function<void(const Slot&)>& loads) {
    turns_.consume([&] { loads(next_slot()); });
  }
  void finish() { turns_.finish(); }

 private:
  Slot next_slot() {
    const Gm<> slot = channel_.slot(core_, turn_++);
    const Index step = channel_.elements / kPair / members_;
    return [this, slot, step](Index side, Index rows, Index cols) {
      return batch_of(row_major(slot[side * members_ * step], rows, cols), members_, step);
    };
  }

  Core& core_;
  const Channel& channel_;
  Index members_;
  Turns turns_;
  Index turn_ = 0;
};

class ExactLaunch {
 public:
  ExactLaunch(Tik& tik, const Job& job)
      : job_(job),
        block_(job.block),
        type_(plane_type(block_.expand().input)),
        blocks_(std::min(ceil_div(job.patches.count(), kPair), tik.chip().cube_cores)),
        t_planes_(std::ssize(plane_weights(block_.project().input))),
        a_(planes_of(tik, by_pixel(job.tensors.a), block_.expand().input)),
        expand_(block_.expand(), filter_planes(tik, 0)),
        project_(block_.project(), filter_planes(tik, 2)),
        x_sums_(tik, "x_sums", accumulator_of(type_),
                kPair * expand_.parts() * job.patches.most_inputs() * kChunk, blocks_, 0),
        t_(tik, "t", type_, kPair * t_planes_ * job.patches.most_outputs() * block_.project().terms,
           blocks_, 1),
        c_sums_(tik, "c_sums", accumulator_of(type_),
                kPair * project_.parts() * job.patches.most_outputs() * kChunk, blocks_, 2) {}

  void run(Tik& tik) const {
    tik.launch_mixed(blocks_, [&](Core& core) { cube(core); }, [&](Core& core) { vector(core); });
  }

 private:
  /// One core's ends of the three channels.
  struct Ends {
    Exchange x_sums;
    Exchange t;
    Exchange c_sums;
  };

  Matrix filter_planes(Tik& tik, Index stage) const {
    return planes_of(tik, row_major(job_.tensors.stages[stage].filter),
                     block_.stages[stage].filter);
  }

  /// Stage 3 lags a round behind, so that neither unit waits for the other's answer. Each step gets
  /// the number of the round's first patch.
  void run_rounds(Core& core, const std::function<void(Ends&, Index)>& first_stages,
                  const std::function<void(Ends&, Index)>& last_stage) const {
    Ends ends{{core, x_sums_, Unit::cube, expand_.parts()},
              {core, t_, Unit::vector, t_planes_},
              {core, c_sums_, Unit::cube, project_.parts()}};
    const Index step = kPair * blocks_;
    Index first = kPair * core.block_idx();
    first_stages(ends, first);
    for (; first < job_.patches.count(); first += step) {
      if (first + step < job_.patches.count()) first_stages(ends, first + step);
      last_stage(ends, first);
    }
    for (Exchange* end : {&ends.x_sums, &ends.t, &ends.c_sums}) end->finish();
  }

  void for_each_side(Index first, const std::function<void(Index, const Patch&)>& visit) const {
    for (Index side = 0; side < kPair; ++side) {
      if (const auto patch = job_.patches[first + side]) visit(side, *patch);
    }
  }

  void cube(Core& core) const {
    BlockGemm gemm(core, type_, tiling_for(type_));
    const Index plane_size = operand_space(type_, job_.patches.most_inputs(), a_.cols());
    const auto a_l1 = core.tensor<Buffer::L1>(type_, "a_l1", {kPair, a_.members, plane_size});
    const auto held = [&](Index side, const Patch& patch) {
      return batch_of(zn(a_l1(side), patch.input.pixels(), a_.cols()), a_.members, plane_size);
    };

    const auto expand = [&](Ends& ends, Index first) {
      for_each_side(first, [&](Index side, const Patch& patch) {
        patch.input.for_each_run({0, patch.input.pixels()}, [&](Extent run, Index pixel) {
          for (Index plane = 0; plane < a_.members; ++plane) {
            copy(core, held(side, patch).member(plane).row_block(run.begin, run.size),
                 a_.member(plane).row_block(pixel, run.size));
          }
        });
      });
      for_each_chunk(block_.expand().channels, [&](Extent channels) {
        ends.x_sums.send([&](const Exchange::Slot& sums) {
          for_each_side(first, [&](Index side, const Patch& patch) {
            expand_.multiply(gemm, sums(side, patch.input.pixels(), channels.size),
                             held(side, patch), channels);
          });
        });
      });
    };
    const auto project = [&](Ends& ends, Index first) {
      ends.t.receive([&](const Exchange::Slot& t) {
        for_each_chunk(block_.project().channels, [&](Extent channels) {
          ends.c_sums.send([&](const Exchange::Slot& sums) {
            for_each_side(first, [&](Index side, const Patch& patch) {
              const Index pixels = patch.output.pixels();
              project_.multiply(gemm, sums(side, pixels, channels.size),
                                t(side, pixels, block_.project().terms), channels);
            });
          });
        });
      });
    };
    run_rounds(core, expand, project);
  }

  /// A core without a patch still takes its turns.
  void vector(Core& core) const {
    Worker worker(core, job_);
    const Index side = core.sub_block_idx();

    const auto expand_and_filter = [&](Ends& ends, Index first) {
      const auto patch = job_.patches[first + side];
      ends.t.send([&](const Exchange::Slot& t_slot) {
        for_each_chunk(block_.expand().channels, [&](Extent channels) {
          ends.x_sums.receive([&](const Exchange::Slot& slot) {
            if (!patch) return;
            const Matrix sums = slot(side, patch->input.pixels(), channels.size);
            worker.expand(*patch, channels, expand_.summer(core, block_.expand(), sums));
          });
          if (!patch) return;
          const Matrix t = t_slot(side, patch->output.pixels(), block_.project().terms);
          worker.depthwise(*patch, channels, [&](const Stack& stack, Extent batch) {
            store_planes(core, block_.project().input, stack, [&](Index plane, const Matrix& from) {
              copy(core, t.member(plane).block(batch, channels), from);
            });
          });
        });
      });
    };
    const auto project = [&](Ends& ends, Index first) {
      const auto patch = job_.patches[first + side];
      for_each_chunk(block_.project().channels, [&](Extent channels) {
        ends.c_sums.receive([&](const Exchange::Slot& slot) {
          if (!patch) return;
          const Matrix sums = slot(side, patch->output.pixels(), channels.size);
          worker.project(*patch, channels, project_.summer(core, block_.project(), sums));
        });
      });
    };
    run_rounds(core, expand_and_filter, project);
  }

  const Job& job_;
  const Block& block_;
  DType type_;
  Index blocks_;
  Index t_planes_;
  Matrix a_;
  Pointwise expand_;
  Pointwise project_;
  Channel x_sums_;
  Channel t_;
  Channel c_sums_;
};

}  // namespace

void launch_exact(Tik& tik, const Job& job) {
  const DType type = plane_type(job.block.expand().input);
  require_row_major_products(tik, type);
  const Tiling tiling = tiling_for(type);
  const Index depth_bytes = tiling.k * size_of(type);
  const std::string_view mend = "Use sum=tree";
  require_room(tik, Buffer::L0A, tiling.m * depth_bytes, "a tile of pixels", mend);
  require_room(tik, Buffer::L0B, tiling.n * depth_bytes, "a tile of a filter", mend);
  require_room(tik, Buffer::L0C, tiling.m * tiling.n * 4, "a tile of sums", mend);
  ExactLaunch(tik, job).run(tik);
}

}  // namespace tiksim::mbconv
