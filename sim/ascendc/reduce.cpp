// Reductions. The chip reduces one repeat at a time, so that of a whole tensor takes several
// passes.
#include <algorithm>

#include "ascendc/core.hpp"
#include "isa/counter_mode.hpp"

namespace tiksim::ascendc {
namespace {

constexpr std::uint64_t kEvenLanes = 0x5555'5555'5555'5555;

/// Leaves one result for each repeat, however many there are, and gives their number.
Index reduce_repeats(Core& core, Op op, const Operand& dst, const Operand& src, ReduceArgs args,
                     const Call& at) {
  args.to_register = true;
  const isa::Reduce all = exec::reduce(core.run(), op, dst, src, args, place_of(at));
  const Index most = all.loop.counted ? all.loop.repeat : kMaxRepeat;
  for (Index done = 0; done < all.loop.repeat; done += most) {
    isa::Reduce part = all;
    isa::skip_repeats(part, done);
    part.loop.repeat = std::min(most, all.loop.repeat - done);
    core.issue(part, at);
  }
  return all.loop.enabled.empty() ? 0 : all.loop.repeat;
}

/// The scalar unit stores a result, and then lets the pipes that may want it go on.
void hand_over(Core& core, const Call& at) {
  core.order(Pipe::S, Pipe::V, at);
  core.order(Pipe::S, Pipe::MTE3, at);
}

/// A tree inside each repeat, and then the repeats in order.
void sum_in_order(Core& core, const Operand& dst, const Operand& src, const Mask& count,
                  const Call& at) {
  isa::Reduce sum = exec::reduce(
      core.run(), Op::vcadd, core.run().result_register(VectorResult::sum, src.dtype, place_of(at)),
      src, {count, 1, 0}, place_of(at));
  if (sum.loop.enabled.empty()) return;
  sum.across = isa::Reduce::Across::start;
  if (!core.issue(sum, at)) return core.run().mark_valid(dst);
  core.order(Pipe::V, Pipe::S, at);
  core.issue(isa::ScalarWrite{dst, {}, sum.dst}, at);
  hand_over(core, at);
}

/// A tree throughout.
void sum_as_tree(Core& core, const Operand& dst, const Operand& src, const Operand& work,
                 const ReduceArgs& args, const Call& at) {
  const Index lanes = lanes_of(src.dtype);
  Index sums = reduce_repeats(core, Op::vcadd, args.repeat == 1 ? dst : work, src, args, at);
  while (sums > 1) {
    pipe_barrier(Pipe::V, at);
    sums =
        reduce_repeats(core, Op::vcadd, sums <= lanes ? dst : work, work, {Mask::total(sums)}, at);
  }
}

/// Reduces pairs of a value and its lane to one pair for each repeat of them.
Index reduce_pairs(Core& core, Op op, const Operand& dst, const Operand& src, Index pairs,
                   const Call& at) {
  const Index per_repeat = lanes_of(src.dtype) / 2;
  const auto even_lanes = [](Index count) {
    const auto word = [](Index n) {
      return n <= 0 ? 0 : kEvenLanes >> (64 - 2 * std::min<Index>(n, 32));
    };
    return Mask(word(count - 32), word(count));
  };
  const Index whole = pairs / per_repeat;
  reduce_repeats(core, op, dst, src, {even_lanes(per_repeat), whole}, at);
  if (pairs % per_repeat == 0) return whole;
  if (whole > 0) pipe_barrier(Pipe::V, at);
  reduce_repeats(core, op, advanced(dst, 2 * whole * dst.element_bytes()),
                 advanced(src, whole * kRepeatBytes), {even_lanes(pairs % per_repeat)}, at);
  return whole + 1;
}

void find_extreme(Core& core, Op op, const Operand& dst, const Operand& src, const Operand& work,
                  const ReduceArgs& args, bool with_index, const Call& at) {
  const Index size = src.element_bytes();
  std::vector<Operand> passes{work};
  Index pairs = reduce_repeats(core, op, work, src, args, at);
  if (pairs == 0) return;
  while (pairs > 1) {
    // The way back to the index needs every pass. Without it, each may overwrite the last.
    const Operand last = passes.back();
    passes.push_back(advanced(last, with_index ? round_up(2 * pairs * size, kBlockBytes) : 0));
    pipe_barrier(Pipe::V, at);
    pairs = reduce_pairs(core, op, passes.back(), last, pairs, at);
  }
  core.order(Pipe::V, Pipe::S, at);

  // The winning lane of each pass names a pair of the pass before, and at last an element.
  Index element = 0;
  for (Index pass = std::ssize(passes) - 1; with_index && pass >= 0; --pass) {
    const Index pair = element / 2;
    std::uint32_t lane = 0;
    read_element({advanced(passes[pass], (2 * pair + 1) * size)}, &lane, size, at);
    element = pair * lanes_of(src.dtype) + lane;
  }
  core.issue(isa::ScalarWrite{dst, {}, passes.back()}, at);
  if (with_index) write_element({advanced(dst, size)}, &element, size, at);
  hand_over(core, at);
}

}  // namespace

void reduce(Op op, const Operand& dst, const Operand& src, const ReduceArgs& args, const Call& at) {
  ReduceArgs fields = args;
  fields.to_register = true;
  if (Core* core = Core::of_kind(CoreKind::vector, at))
    core->issue(exec::reduce(core->run(), op, dst, src, fields, place_of(at)), at);
}

void reduce_all(Op op, const Operand& dst, const Operand& src, const Operand& work,
                const ReduceArgs& args, bool with_index, const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr) return;
  if (op != Op::vcadd) return find_extreme(*core, op, dst, src, work, args, with_index, at);
  const bool counts = args.mask.form == Mask::Form::total || args.mask.form == Mask::Form::keep;
  counts ? sum_in_order(*core, dst, src, args.mask, at)
         : sum_as_tree(*core, dst, src, work, args, at);
}

void read_result(VectorResult which, DType dtype, Index offset, void* value, const Call& at) {
  if (Core* core = Core::of_kind(CoreKind::vector, at))
    read_element({advanced(core->run().result_register(which, dtype, place_of(at)), offset)}, value,
                 size_of(dtype), at);
}

}  // namespace tiksim::ascendc
