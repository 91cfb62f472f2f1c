// The vector calls, but for the reductions.
#include <algorithm>

#include "ascendc/core.hpp"
#include "isa/counter_mode.hpp"

namespace tiksim::ascendc {
namespace {

/// The most repeats whose bits are whole blocks, for every type.
constexpr Index kComparedAtOnce = 252;

/// The chip has no field for the scalar of mode 1 or the address of mode 2. The vendor's library
/// passes them through scratch space and the compare mask, which costs time.
void load_select_operand(Core& core, const Call& at) {
  constexpr Index kElements = 32;
  const exec::CoreRun::Registers registers = core.run().registers();
  const Operand scratch = core.name({Buffer::UB, Core::kScratchAddress, kElements * 4, DType::u32,
                                     "the scratch space of Select", false, true},
                                    at);
  duplicate(scratch, 0, {Mask::total(kElements)}, at);
  pipe_barrier(Pipe::V, at);
  set_compare_mask(scratch, at);
  pipe_barrier(Pipe::V, at);
  core.run().registers() = registers;
}

Immediate scalar_in_compare_mask(Core& core, DType dtype, const Call& at) {
  return with_type(dtype, [&]<class T>(T value) {
    core.fetch(core.run().compare_mask(place_of(at)), &value, sizeof value, at);
    return Immediate(value);
  });
}

/// A comparison into a tensor has no mask, so a count becomes whole repeats.
void compare_all(Core& core, isa::Comparison comparison, const Mask& mask, const Call& at) {
  if (mask.form != Mask::Form::total) {
    core.issue(comparison, at);
    return;
  }
  if (mask.count % comparison.loop.lanes != 0)
    note("the count is rounded down to whole repeats of 256 B, as on the chip", at);
  for (Index left = mask.count / comparison.loop.lanes; left > 0; left -= kComparedAtOnce) {
    comparison.loop.repeat = std::min(left, kComparedAtOnce);
    core.issue(comparison, at);
    isa::skip_repeats(comparison, kComparedAtOnce);
  }
}

Immediate plus(const Immediate& value, Index step) {
  return value.is_integer ? Immediate(value.integer + step)
                          : Immediate(value.real + static_cast<double>(step));
}

}  // namespace

void set_counter_mode(bool on) { Core::current().run().registers().counter_mode = on; }
void set_mask(const Mask& mask) { exec::loop_of(Core::current().run(), mask, 1, DType::f16); }
void set_deq_scale(double scale) { Core::current().deq_scale = scale; }

void binary(Op op, const Operand& dst, const Operand& src0, const Operand& src1,
            const BinaryArgs& args, const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr) return;
  isa::Elementwise vector = exec::binary(core->run(), op, dst, src0, src1, args);
  if (op == Op::vadddeqrelu) {
    if (!core->deq_scale)
      core->reject(Kind::uninitialized, "it needs a scale. Call SetDeqScale first", at);
    vector.scalar = core->deq_scale.value_or(1);
  }
  core->issue(vector, at);
}

void unary(Op op, const Operand& dst, const Operand& src, Immediate scalar, const UnaryArgs& args,
           const Call& at) {
  if (Core* core = Core::of_kind(CoreKind::vector, at))
    core->issue(exec::unary(core->run(), op, dst, src, scalar, args), at);
}

/// Unlike other calls, in counter mode it takes the count for each of its repeats.
void copy_lanes(const Operand& dst, const Operand& src, const UnaryArgs& args, const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr) return;
  isa::Elementwise copy = exec::unary(core->run(), Op::vcopy, dst, src, {}, args);
  if (copy.loop.counted && copy.loop.repeat <= 1)
    copy.loop.repeat = args.repeat;
  else if (copy.loop.counted) {
    const Index dst_rep = std::exchange(copy.dst.rep, 8 * copy.dst.blk);
    const Index src_rep = std::exchange(copy.src0.rep, 8 * copy.src0.blk);
    for (Index i = 0; i < args.repeat; ++i) {
      copy.dst.at = advanced(dst, i * dst_rep * kBlockBytes);
      copy.src0.at = advanced(src, i * src_rep * kBlockBytes);
      core->issue(copy, at);
    }
    return;
  }
  core->issue(copy, at);
}

void duplicate(const Operand& dst, Immediate value, const DupArgs& args, const Call& at) {
  if (Core* core = Core::of_kind(CoreKind::vector, at))
    core->issue(exec::duplicate(core->run(), dst, value, args), at);
}

void cast(const Operand& dst, const Operand& src, ConvArgs args, const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr) return;
  if (src.dtype == DType::i32 && dst.dtype == DType::f16) {  // This one ignores the rounding mode.
    args.deqscale = core->deq_scale;
    args.round_mode = Round::none;
  }
  core->issue(exec::convert(core->run(), dst, src, args), at);
}

void compare(Compare how, const Operand& src0, const Operand& src1, const BinaryArgs& args,
             const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr) return;
  exec::CoreRun& run = core->run();
  core->issue(exec::compare(run, how, run.compare_mask(place_of(at)), src0, src1,
                            {args.mask, args.src0_blk, args.src1_blk}),
              at);
}

void compare(Compare how, const Operand& dst, const Operand& src0, const Operand& src1,
             const BinaryArgs& args, const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr) return;
  compare_all(*core,
              exec::compare(how, dst, src0, src1,
                            {args.repeat, args.src0_blk, args.src1_blk, args.src0_rep.value_or(8),
                             args.src1_rep.value_or(8)}),
              args.mask, at);
}

void compare(Compare how, const Operand& dst, const Operand& src, Immediate scalar,
             const UnaryArgs& args, const Call& at) {
  if (Core* core = Core::of_kind(CoreKind::vector, at)) {
    compare_all(*core,
                exec::compare(how, dst, src, {},
                              {args.repeat, args.src_blk, 1, args.src_rep.value_or(8)}, scalar),
                args.mask, at);
  }
}

void get_compare_mask(const Operand& dst, const Call& at) {
  if (Core* core = Core::of_kind(CoreKind::vector, at))
    core->issue(isa::MoveCmpMask{dst, core->run().compare_mask(place_of(at))}, at);
}

void set_compare_mask(const Operand& src, const Call& at) {
  if (Core* core = Core::of_kind(CoreKind::vector, at))
    core->issue(isa::MoveCmpMask{core->run().compare_mask(place_of(at)), src}, at);
}

void select(int mode, const Operand& dst, const Operand& selector, const Operand& src0,
            const Operand& src1, std::optional<Immediate> scalar, const BinaryArgs& args,
            const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr) return;
  Operand bits = selector;
  if (mode == 0) {
    if (selector) {
      set_compare_mask(selector, at);
      pipe_barrier(Pipe::V, at);
    }
    bits = core->run().compare_mask(place_of(at));
  } else if (!selector) {
    bits = core->operand_at(Buffer::UB, scalar_in_compare_mask(*core, DType::u32, at).integer,
                            DType::u8, at);
  } else if (!src1 && !scalar) {
    scalar = scalar_in_compare_mask(*core, dst.dtype, at);
  } else {
    load_select_operand(*core, at);
  }
  core->issue(exec::select(core->run(), dst, bits, src0, src1, scalar.value_or(0), args), at);
}

void broadcast(const Operand& dst, const Operand& src, const BrcbArgs& args, const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core != nullptr && args.repeat != 0) core->issue(isa::Broadcast{dst, src, args}, at);
}

void transpose(const Operand& dst, const Operand& src, const Call& at) {
  if (Core* core = Core::of_kind(CoreKind::vector, at)) core->issue(isa::Transpose{dst, src}, at);
}

void transpose_blocks(const std::uint64_t* dst, const std::uint64_t* src, DType dtype,
                      const NchwconvArgs& args, const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr || args.repeat == 0) return;
  auto lists = std::make_shared<isa::Scatter::Lists>();
  for (std::size_t i = 0; i < lists->dst.size(); ++i) {
    lists->dst[i] = core->operand_at(Buffer::UB, static_cast<std::uint32_t>(dst[i]), dtype, at);
    lists->src[i] = core->operand_at(Buffer::UB, static_cast<std::uint32_t>(src[i]), dtype, at);
  }
  core->issue(isa::Scatter{std::move(lists), args}, at);
}

/// The scalar unit writes one block. Additions make one repeat of it, and then the other repeats.
void create_index(const Operand& dst, Immediate first, Index count, const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr) return;
  const Index size = dst.element_bytes();
  const Index block = per_block(dst.dtype);
  for (Index i = 0; i < std::min(count, block); ++i)
    core->issue(isa::ScalarWrite{advanced(dst, i * size), plus(first, i)}, at);
  core->order(Pipe::S, Pipe::V, at);
  for (Index done = block, step = 0; done < count; done += step) {
    step = done < lanes_of(dst.dtype) ? block : lanes_of(dst.dtype);
    unary(Op::vadds, advanced(dst, done * size), advanced(dst, (done - step) * size), step,
          {Mask::total(std::min(step, count - done))}, at);
    pipe_barrier(Pipe::V, at);
  }
}

}  // namespace tiksim::ascendc
