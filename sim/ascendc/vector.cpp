// The vector calls, but for the reductions.
#include <algorithm>

#include "ascendc/core.hpp"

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
  if (Core* core = Core::of_kind(CoreKind::vector, at))
    core->issue(exec::binary(core->run(), op, dst, src0, src1, args), at);
}

void unary(Op op, const Operand& dst, const Operand& src, Immediate scalar, const UnaryArgs& args,
           const Call& at) {
  if (Core* core = Core::of_kind(CoreKind::vector, at))
    core->issue(exec::unary(core->run(), op, dst, src, scalar, args), at);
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

void compare(Compare how, const Operand& dst, const Operand& src0, const Operand& src1,
             const BinaryArgs& args, const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr) return;
  exec::CoreRun& run = core->run();
  if (!dst) {
    core->issue(exec::compare(run, how, run.compare_mask(place_of(at)), src0, src1,
                              {args.mask, args.src0_blk, args.src1_blk}),
                at);
    return;
  }
  CmpvArgs strides{args.repeat, args.src0_blk, args.src1_blk, args.src0_rep.value_or(0),
                   args.src1_rep.value_or(0)};
  if (args.mask.form != Mask::Form::total) {
    core->issue(exec::compare(how, dst, src0, src1, strides), at);
    return;
  }

  const Index lanes = lanes_of(src0.dtype);
  if (args.mask.count % lanes != 0)
    note("the count is rounded down to whole repeats of 256 B, as on the chip", at);
  const Index repeats = args.mask.count / lanes;
  for (Index done = 0; done < repeats; done += kComparedAtOnce) {
    strides.repeat = std::min(repeats - done, kComparedAtOnce);
    core->issue(
        exec::compare(how, advanced(dst, done * lanes / 8), advanced(src0, done * kRepeatBytes),
                      advanced(src1, done * kRepeatBytes), strides),
        at);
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
