// Gathers and sorts.
#include "ascendc/core.hpp"
#include "exec/lookahead.hpp"

namespace tiksim::ascendc {

void gather(const Operand& dst, const Operand& src, const Operand& offsets, const GatherArgs& args,
            const Call& at) {
  if (Core* core = Core::of_kind(CoreKind::vector, at))
    core->issue(exec::gather(core->run(), dst, src, offsets, args), at);
}

void gather_blocks(const Operand& dst, const Operand& src, const Operand& offsets,
                   const GatherBlocksArgs& args, const Call& at) {
  if (Core* core = Core::of_kind(CoreKind::vector, at))
    core->issue(exec::gather(core->run(), dst, src, offsets, args), at);
}

Index compress(const Operand& dst, const Operand& src, const Operand& bits, Keep keep,
               const CompressArgs& args, const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr) return 0;
  const isa::Compress compress =
      exec::compress(core->run(), dst, src, bits, keep, args, place_of(at));
  core->run().registers().counter_mode = false;
  if (args.count) core->run().registers().mask = isa::LaneSet::first(128);
  if (!core->issue(compress, at)) return 0;
  // Most kernels never use the count, so reading it is not timed.
  Index kept = compress.kept.value_or(0);
  if (!compress.kept) core->fetch(compress.kept_register, &kept, sizeof kept, at);
  return kept;
}

/// A gather writes from the start of a block. So where a row of the result is not whole blocks, one
/// gather makes as many rows as are.
void transpose_matrices(const Operand& dst, const Operand& src, const Operand& work,
                        Index work_bytes, Index matrices, Index rows, Index cols, const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr || matrices * rows * cols == 0) return;
  const Index size = src.element_bytes();
  const Index together = per_block(src.dtype) / std::gcd(rows, per_block(src.dtype));
  const Index count = together > 1
                          ? together * rows
                          : std::min(rows, round_down(work_bytes / 4, per_block(src.dtype)));
  if (count == 0 || 4 * count > work_bytes)
    core->stop(Kind::capacity,
               "the temporary tensor is too small. Make it as large as the manual says", at);

  Operand offsets = work;
  offsets.dtype = DType::i32;
  if (together == 1) {
    create_index(offsets, 0, count, at);
    unary(Op::vmuls, offsets, offsets, cols * size, {Mask::total(count)}, at);
    pipe_barrier(Pipe::V, at);
  } else {
    core->order(Pipe::V, Pipe::S, at);
    for (Index i = 0; i < count; ++i)
      core->issue(isa::ScalarWrite{advanced(offsets, 4 * i), (i % rows * cols + i / rows) * size},
                  at);
    core->order(Pipe::S, Pipe::V, at);
  }
  for (Index start = 0; start < matrices * rows * cols; start += rows * cols) {
    for (Index col = 0; col < cols; col += together) {
      const Index length = std::min(together, cols - col) * rows;
      for (Index row = 0; row < length; row += count) {
        gather(advanced(dst, (start + col * rows + row) * size), src, offsets,
               {.mask = Mask::total(std::min(count, length - row)),
                .base = (start + row * cols + col) * size},
               at);
      }
    }
  }
}

void sort32(const Operand& dst, const Operand& scores, const Operand& indices, Index repeat,
            const Call& at) {
  if (Core* core = Core::of_kind(CoreKind::vector, at))
    core->issue(isa::Sort{dst, scores, indices, repeat}, at);
}

void merge(const Operand& dst, const std::array<Operand, 4>& lists, const MergeArgs& args,
           const Call& at) {
  if (Core* core = Core::of_kind(CoreKind::vector, at))
    core->issue(exec::merge(core->run(), dst, lists, args, place_of(at)), at);
}

}  // namespace tiksim::ascendc
