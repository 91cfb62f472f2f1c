// DataCopy and its kin. A copy of no bytes does nothing, as on the chip.
#include "ascendc/core.hpp"

namespace tiksim::ascendc {
namespace {

bool lies_in(const Address& side, Buffer buffer) {
  return !side.in_gm && side.local && side.local.buffer() == buffer;
}

/// The core that makes the copy, unless that is not the current one.
Core* copying_core(const Address& dst, const Address& src, const Call& at) {
  if (!(dst.in_gm || dst.local) || !(src.in_gm || src.local))
    return &Core::current();  // It reports this.
  return Core::of_kind(
      lies_in(dst, Buffer::UB) || lies_in(src, Buffer::UB) ? CoreKind::vector : CoreKind::cube, at);
}

/// The blocks in one unit of `blockLen`.
Index blocks_per_unit(const Address& dst) {
  if (lies_in(dst, Buffer::BT)) return 2;
  return lies_in(dst, Buffer::FB) ? 4 : 1;
}

Index bytes_in(Index count, DType dtype) {
  return dtype == DType::i4 ? count / 2 : count * size_of(dtype);
}

/// A copy moves whole bytes, so 4-bit elements travel in pairs.
Operand copied(Core& core, const Address& side, const Call& at) {
  Operand operand = core.resolve(side, at);
  if (operand.dtype == DType::i4) operand.dtype = DType::i8;
  return operand;
}

/// No instruction makes fractals in UB, so each group of columns takes a copy.
void copy_column_groups(const Operand& dst, Address src, const Nd2NzArgs& args, const Call& at) {
  const Index size = dst.element_bytes();
  const auto* start = static_cast<const std::byte*>(src.pointer);
  for (Index matrix = 0; matrix < args.nd_num; ++matrix) {
    for (Index done = 0; done < args.nd_d * size; done += kBlockBytes) {
      const Index bytes = std::min(kBlockBytes, args.nd_d * size - done);
      src.pointer = start + matrix * args.src_nd_stride.value_or(0) * size + done;
      copy_pad({advanced(dst, matrix * args.dst_nd_stride.value_or(0) * size +
                                  done * args.dst_c0_stride.value_or(0))},
               src,
               {args.nd_n, bytes, args.dst_n_stride - 1,
                args.src_n_stride.value_or(0) * size - bytes, (kBlockBytes - bytes) / size, 0, 0},
               at);
    }
  }
}

}  // namespace

void copy(const Address& dst, const Address& src, const DataMoveArgs& args, const Call& at) {
  Core* core = copying_core(dst, src, at);
  if (core == nullptr || args.nburst == 0 || args.burst == 0) return;
  isa::DataMove move{copied(*core, dst, at), copied(*core, src, at), args};
  move.args.burst *= blocks_per_unit(dst);
  exec::issue_copy(core->run(), move, place_of(at));
}

void copy(const Address& dst, const Address& src, Index count, const Call& at) {
  const Index bytes = bytes_in(count, src.local.dtype);
  const Index unit = blocks_per_unit(dst) * kBlockBytes;
  if (unit > kBlockBytes) return copy(dst, src, {.burst = ceil_div(bytes, unit)}, at);
  if (bytes % unit != 0)
    note(
        "the count is rounded down to whole 32 B blocks, as on the chip. DataCopyPad copies any "
        "length",
        at);
  copy(dst, src, {.burst = bytes / unit}, at);
}

void copy_pad(const Address& dst, const Address& src, DataMovePadArgs args, const Call& at) {
  Core* core = copying_core(dst, src, at);
  if (core == nullptr || args.nburst == 0 || args.burst == 0) return;
  if (!args.padding_value && src.in_gm) args.padding_value = core->pad_value;
  exec::issue_copy(core->run(),
                   isa::DataMovePad{copied(*core, dst, at), copied(*core, src, at), args},
                   place_of(at));
}

void copy_nd2nz(const Operand& dst, const Address& src, const Nd2NzArgs& args, const Call& at) {
  Core* core = copying_core({dst}, src, at);
  if (core == nullptr) return;
  if (lies_in({dst}, Buffer::UB)) return copy_column_groups(dst, src, args, at);
  core->issue(
      isa::Nd2Nz{copied(*core, {dst}, at), copied(*core, src, at), args.nd_num, args.nd_n,
                 args.nd_d, args.src_nd_stride.value_or(0), args.src_n_stride.value_or(0),
                 args.dst_c0_stride.value_or(0), args.dst_n_stride, args.dst_nd_stride.value_or(0)},
      at);
}

void set_pad_value(Immediate value) { Core::current().pad_value = value; }

void set_atomic(std::optional<AtomicOp> op, DType dtype, const Call& at) {
  const isa::AtomicMode now = Core::current().run().atomic_mode();
  if (!op && now == Atomic::off) return;
  for (const Atomic mode :
       {Atomic::f32, Atomic::f16, Atomic::i16, Atomic::i32, Atomic::i8, Atomic::bf16}) {
    if (isa::atomic_dtype(mode) == dtype)
      return exec::set_atomic(Core::current().run(), {mode, op.value_or(now.op)}, place_of(at));
  }
  not_provided("atomic stores of this type, which the chip lacks", at);
}

void set_atomic_none() { Core::current().run().set_atomic_mode(Atomic::off, Source::current()); }

void init_output(const Address& dst, Index count, Immediate value, const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr || count == 0) return;
  const Operand values = spare_space(Buffer::UB, dst.local.dtype, at);
  const Index size = values.element_bytes();
  const Index piece = std::min(count, values.tensor->bytes / size);
  if (piece == 0)
    core->stop(Kind::capacity, "it needs free space in UB, but InitBuffer has taken all", at);

  duplicate(values, value, {Mask::total(piece)}, at);
  core->order(Pipe::V, Pipe::MTE3, at);
  for (Index done = 0; done < count; done += piece) {
    Address part = dst;
    part.pointer = static_cast<const std::byte*>(dst.pointer) + done * size;
    copy_pad(part, {values}, {.burst = std::min(piece, count - done) * size}, at);
  }
  core->order(Pipe::MTE3, Pipe::V, at);
}

}  // namespace tiksim::ascendc
