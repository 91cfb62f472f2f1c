#include "exec/registers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace tiksim::exec {
namespace {

using isa::LaneSet;

DType wider_of(DType a, DType b) { return size_of(b) > size_of(a) ? b : a; }

/// Both counts are powers of two, and a division would take longer than the rest of the call.
Index divided(Index count, Index by) { return count >> std::countr_zero<std::uint64_t>(by); }

inline isa::VectorOperand strided(const Operand& at, Index blk, const std::optional<Index>& rep,
                                  const isa::VectorLoop& loop) {
  if (rep) return {at, blk, *rep};
  // This is `loop.lanes / elements_per_block`, with no division by a variable.
  return {at, blk, loop.lanes * size_of(at.dtype) / (at.dtype == DType::i4 ? 2 : 1) / kBlockBytes};
}

isa::VectorLoop counted_loop(const Mask& mask, Index total, Index lanes) {
  total = std::clamp<Index>(total, 0, Index{1} << 32);
  return {mask, LaneSet::first(std::min(total, lanes)), lanes, divided(total + lanes - 1, lanes),
          true, total > lanes ? total & (lanes - 1) : 0};
}

/// A copy of an operand in one of the cube's own tables, for as long as one instruction needs it.
class Staged {
 public:
  /// Makes `operand` name the copy, if it lies in L1. The kernel must order the copy like any other
  /// on its pipe, except against the instruction that it is made for.
  Staged(CoreRun& core, Operand& operand, Buffer table, DType type, Index count, Place at)
      : core_(core) {
    if (!operand || operand.buffer() != Buffer::L1 || !core.chip().has_path(Buffer::L1, table) ||
        count < 1 || count >= 4096) {
      return;
    }
    const Index blocks = ceil_div(count, per_block(operand.dtype));
    copy_ =
        core.allocate({table, type, operand.tensor->name, {blocks * per_block(operand.dtype)}}, at);
    const check::Sync sync = core.modes().sync;
    if (sync != check::Sync::automatic) core.modes().sync = check::Sync::hidden;
    core.issue(isa::DataMove{copy_, operand, {.burst = blocks}}, at);
    core.modes().sync = sync;
    operand = copy_;
  }
  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;
  ~Staged() {
    if (copy_) core_.release(copy_);
  }

 private:
  CoreRun& core_;
  Operand copy_;
};

/// Where FB cannot hold a word for every column, the vendor's library drains this many at a time.
constexpr Index kColumnsInAPiece = 128;

isa::Fixpipe columns_of(isa::Fixpipe fix, Index first, Index count) {
  fix.args.n_size = count;
  if (first == 0) return fix;
  fix.args.quant_tensor.offset += first * fix.args.quant_tensor.element_bytes();
  fix.src.offset += first * std::clamp<Index>(fix.src_stride, 0, 1 << 20) * fix.src.element_bytes();
  fix.dst.offset += fix.args.layout == FixLayout::nd
                        ? first * fix.dst.element_bytes()
                        : first / isa::fixpipe_group_width(fix.args, fix.dst.dtype) *
                              std::clamp<Index>(fix.dst_stride, 0, Index{1} << 32) * kBlockBytes;
  return fix;
}

}  // namespace

isa::VectorLoop loop_of(CoreRun& core, const Mask& mask, Index repeat, DType widest) {
  const Index lanes = lanes_of(widest);
  CoreRun::Registers& registers = core.registers();
  switch (mask.form) {
    case Mask::Form::keep:
      if (registers.counter_mode) return counted_loop(mask, registers.count, lanes);
      break;
    case Mask::Form::total:  // It enters counter mode, and leaves it with a full mask.
      registers.counter_mode = false;
      registers.mask = LaneSet::first(128);
      return counted_loop(mask, mask.count, lanes);
    case Mask::Form::all:
      registers.mask = LaneSet::first(128);
      break;
    case Mask::Form::count:
    case Mask::Form::bits:
      const bool by_bits = mask.form == Mask::Form::bits;
      registers.mask = by_bits ? LaneSet(mask.high, mask.low) : LaneSet::first(mask.count);
      registers.count = by_bits ? static_cast<Index>(mask.low) : mask.count;
      if (registers.counter_mode)
        return counted_loop(Mask::total(registers.count), registers.count, lanes);
  }
  return {mask, registers.mask & LaneSet::first(lanes), lanes, repeat};
}

[[gnu::flatten]] isa::Elementwise binary(CoreRun& core, Op op, const Operand& dst,
                                         const Operand& src0, const Operand& src1,
                                         const BinaryArgs& args) {
  const auto loop =
      loop_of(core, args.mask, args.repeat, wider_of(wider_of(dst.dtype, src0.dtype), src1.dtype));
  return {op, loop, strided(dst, args.dst_blk, args.dst_rep, loop),
          strided(src0, args.src0_blk, args.src0_rep, loop),
          strided(src1, args.src1_blk, args.src1_rep, loop)};
}

[[gnu::flatten]] isa::Elementwise unary(CoreRun& core, Op op, const Operand& dst,
                                        const Operand& src, Immediate scalar,
                                        const UnaryArgs& args) {
  const auto loop = loop_of(core, args.mask, args.repeat, wider_of(dst.dtype, src.dtype));
  return {op,
          loop,
          strided(dst, args.dst_blk, args.dst_rep, loop),
          strided(src, args.src_blk, args.src_rep, loop),
          {},
          scalar,
          args.round_en};
}

isa::Elementwise duplicate(CoreRun& core, const Operand& dst, Immediate scalar,
                           const DupArgs& args) {
  return {Op::vector_dup,
          loop_of(core, args.mask, args.repeat, dst.dtype),
          {dst, args.dst_blk, args.dst_rep},
          {},
          {},
          scalar};
}

isa::Convert convert(CoreRun& core, const Operand& dst, const Operand& src, const ConvArgs& args) {
  const auto loop = loop_of(core, args.mask, args.repeat, wider_of(dst.dtype, src.dtype));
  return {loop, strided(dst, args.dst_blk, args.dst_rep, loop),
          strided(src, args.src_blk, args.src_rep, loop), args.round_mode, args.deqscale};
}

isa::Reduce reduce(CoreRun& core, Op op, const Operand& dst, const Operand& src,
                   const ReduceArgs& args, Place at) {
  const bool keeps = args.to_register && (op == Op::vcmax || op == Op::vcmin);
  return {op,
          loop_of(core, args.mask, args.repeat, src.dtype),
          dst,
          args.dst_rep,
          {src, args.src_blk, args.src_rep},
          args.order,
          isa::Reduce::Across::no,
          keeps ? core.result_register(VectorResult::extreme, src.dtype, at) : Operand{}};
}

isa::Comparison compare(CoreRun& core, Compare how, const Operand& dst, const Operand& src0,
                        const Operand& src1, const CmpArgs& args) {
  return {Op::vcmp,
          how,
          loop_of(core, args.mask, 1, src0.dtype),
          dst,
          {src0, args.src0_blk},
          {src1, args.src1_blk}};
}

isa::Comparison compare(Compare how, const Operand& dst, const Operand& src0, const Operand& src1,
                        const CmpvArgs& args, std::optional<Immediate> scalar) {
  const Index lanes = lanes_of(src0.dtype);
  return {scalar ? Op::vcmpvs : Op::vcmpv,
          how,
          {kKeepMask, LaneSet::first(lanes), lanes, args.repeat},
          dst,
          {src0, args.src0_blk, args.src0_rep},
          {src1, args.src1_blk, args.src1_rep},
          scalar.value_or(0)};
}

isa::Select select(CoreRun& core, const Operand& dst, const Operand& sel, const Operand& src0,
                   const Operand& src1, Immediate scalar, const BinaryArgs& args) {
  const auto loop = loop_of(core, args.mask, args.repeat, dst.dtype);
  return {loop,
          strided(dst, args.dst_blk, args.dst_rep, loop),
          sel,
          strided(src0, args.src0_blk, args.src0_rep, loop),
          strided(src1, args.src1_blk, args.src1_rep, loop),
          scalar};
}

void set_atomic(CoreRun& core, isa::AtomicMode mode, Place at) {
  const Chip& chip = core.chip();
  if (mode != Atomic::off && mode.op != AtomicOp::add && !chip.split)
    return core.reject(Kind::unsupported, fmt::format("{} has no atomic max or min", chip.name),
                       at);
  if (mode != Atomic::off && !chip.adds_atomically(isa::atomic_dtype(mode))) {
    std::vector<std::string_view> known;
    known.reserve(chip.atomic_dtypes.size());
    for (const DType type : chip.atomic_dtypes) known.push_back(name_of(type));
    return core.reject(
        Kind::unsupported,
        fmt::format("{}: {} cannot add {} atomically; it can add {}",
                    at.call != nullptr ? at.call : "set_atomic_add", chip.name,
                    name_of(isa::atomic_dtype(mode)),
                    known.empty() ? "nothing" : fmt::to_string(fmt::join(known, ", "))),
        at);
  }
  core.set_atomic_mode(mode, at);
}

void issue_mmad(CoreRun& core, isa::Mmad mmad, Place at) {
  const Staged bias(core, mmad.args.bias_tensor, Buffer::BT, mmad.dst.dtype, mmad.args.n, at);
  core.issue(mmad, at);
}

void issue_fixpipe(CoreRun& core, isa::Fixpipe fix, Place at) {
  const Operand& table = fix.args.quant_tensor;
  const Index columns = fix.args.n_size;
  const bool in_pieces = table && table.buffer() == Buffer::L1 && columns < 4096 &&
                         columns * table.element_bytes() > core.chip().capacity[Buffer::FB];
  const Index step = in_pieces ? kColumnsInAPiece : std::max<Index>(columns, 1);
  Index done = 0;
  do {
    isa::Fixpipe piece = columns_of(fix, done, std::min(step, columns - done));
    const Staged words(core, piece.args.quant_tensor, Buffer::FB, table.dtype, piece.args.n_size,
                       at);
    issue_copy(core, piece, at);
    done += step;
  } while (done < columns);
}

}  // namespace tiksim::exec
