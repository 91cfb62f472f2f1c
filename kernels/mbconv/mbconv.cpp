// MobileNet's inverted-residual block as SeeDot compiles it: a 1x1 expansion, a depthwise
// convolution and a 1x1 projection, each with an offset and a gain for every channel.
#include <algorithm>
#include <cmath>

#include "mbconv/launches.hpp"
#include "mbconv/reference.hpp"
#include "tiksim/tiles.hpp"

namespace tiksim::mbconv {
namespace {

void require_vector_unit(const Tik& tik, const Block& block) {
  const DType wide = block.expand().wide();
  for (const Op op : {Op::data_move_pad, Op::vmaxs, Op::vmins}) tik.require(op, wide);
  if (!block.exact) tik.require(Op::vbrcb, wide);
  if (wide == DType::i32) tik.require(Op::vshr, wide);
}

/// A step is a term of a sum, for a tile of some 16 pixels.
void require_few_steps(const Tik& tik, const Block& block, const Patches& patches) {
  const auto steps = [&](const Stage& stage, Index pixels, bool on_cube) {
    const Index terms = on_cube ? ceil_div(stage.terms, 256) : stage.terms;
    return ceil_div(pixels, 16) * ceil_div(stage.channels, kChunk) * (terms + 4);
  };
  const Index each = steps(block.expand(), patches.most_inputs(), block.exact) +
                     steps(block.depthwise(), patches.most_outputs(), false) +
                     steps(block.project(), patches.most_outputs(), block.exact);
  tiles::require_steps(tik, {patches.count(), each},
                       block.exact ? "Lower the sizes" : "Lower the sizes, or use sum=exact");
}

/// With the channels last, as they are in every other tensor.
Matrix pack_taps(Tik& tik, const Stage& stage, const Gm<>& filter) {
  const Gm<> taps = tik.workspace(filter.dtype(), "f2_taps", {stage.terms, stage.channels});
  tik.host_step("transpose f2 to [hf, wf, ct]", {{filter}, {taps}}, [&] {
    const Array& from = tik.values(filter);
    Array& to = tik.writable(taps);
    for (Index i = 0; i < from.size(); ++i)
      to.set(i % stage.terms * stage.channels + i / stage.terms, from.get(i));
  });
  return tiles::row_major(taps);
}

void report_derived(Tik& tik, const Block& block) {
  std::vector<Index> depths;
  std::vector<Index> shifts;
  for (const Stage& stage : block.stages) {
    depths.push_back(stage.depth());
    shifts.insert(shifts.end(), {stage.sum_shift, stage.offset_shift, stage.result_shift});
  }
  tik.figure("depths", depths);
  tik.figure("shifts", shifts);
  tik.figure("ceilings", std::vector{block.expand().six, block.depthwise().six});
}

void report_error(Tik& tik, const Block& block, const Tensors& tensors) {
  const std::vector<double> ideal = ideal_c(tik, block, tensors);
  const std::vector<double> c = tik.values(tensors.c).to_doubles();
  const double unit = std::ldexp(1, static_cast<int>(block.project().output.scale));
  double largest = 0;
  double squares = 0;
  for (std::size_t i = 0; i < c.size(); ++i) {
    const double error = std::abs(c[i] * unit - ideal[i]);
    largest = std::max(largest, error);
    squares += error * error;
  }
  tik.figure("rms_error", std::sqrt(squares / static_cast<double>(c.size())));
  tik.figure("max_error", largest);
}

}  // namespace

TIKSIM_KERNEL(mbconv, tik) {
  tik.summary("an MBConv block in 8-bit or 16-bit fixed point, or float, with its stages fused");
  using Topic = Advice::Topic;
  tik.remedies({
      {Topic::idle_cores, "Lower patch_h or patch_w."},
      {Topic::imbalance, "Lower patch_h or patch_w."},
  });
  const Block block = declare_block(tik);
  require_vector_unit(tik, block);
  const Patches patches(tik, block);
  require_few_steps(tik, block, patches);
  const Tensors tensors = declare_tensors(tik, block);
  const bool fixed = !block.expand().is_float();
  if (fixed) report_derived(tik, block);

  const Job job{block, tensors, patches,
                pack_taps(tik, block.depthwise(), tensors.stages[1].filter)};
  block.exact ? launch_exact(tik, job) : launch_tree(tik, job);

  // The cube adds floats in another order than the tree.
  tik.reference(tensors.c, {.of_largest = !fixed && block.exact ? 1e-5 : 0}, [&] {
    report_error(tik, block, tensors);
    return expected_c(tik, block, tensors);
  });
}

}  // namespace tiksim::mbconv
