// The library's meetings through GM. A mark is the first word of a 32 B block.
#include "ascendc/core.hpp"
#include "exec/group.hpp"

namespace tiksim::ascendc {
namespace {

class MarkTable {
 public:
  MarkTable(const Address& marks, const Operand& copy, const Call& at)
      : marks_(marks), copy_(copy), at_(at) {
    declare_marks(marks, at);
  }

  std::int32_t load(Index slot) const {
    copy({copy_}, block(slot), DataMoveArgs{}, at_);
    Core::current().order(Pipe::MTE2, Pipe::S, at_);
    std::int32_t value = 0;
    read_element({copy_}, &value, sizeof value, at_);
    return value;
  }

  void store(Index slot, std::int32_t value) const {
    duplicate(copy_, value, {Mask::total(per_block(copy_.dtype))}, at_);
    pipe_barrier(Pipe::ALL, at_);
    copy(block(slot), {copy_}, DataMoveArgs{}, at_);
    pipe_barrier(Pipe::ALL, at_);
  }

 private:
  Address block(Index slot) const {
    Address mark = marks_;
    mark.pointer = static_cast<const std::byte*>(marks_.pointer) + slot * kBlockBytes;
    return mark;
  }

  Address marks_;
  Operand copy_;
  Call at_;
};

Index own_slot() { return block_idx * sub_blocks() + sub_block_index(); }

}  // namespace

void declare_marks(const Address& marks, const Call& at) {
  Core& core = Core::current();
  core.run().group().declare_marks(core.resolve(marks, at).tensor);
}

void flip_mark(const Address& marks, const Operand& copy, Index core, Index event,
               std::int32_t awaited, const Call& at) {
  if (Core::of_kind(CoreKind::vector, at) == nullptr) return;
  const MarkTable table(marks, copy, at);
  const Index slot = event * block_num * sub_blocks() + core;
  pipe_barrier(Pipe::ALL, at);
  while (table.load(slot) != awaited) {
  }
  table.store(slot, 1 - awaited);
}

void meet_by_marks(const Address& marks, const Operand& copy, Index cores, const Call& at) {
  if (Core::of_kind(CoreKind::vector, at) == nullptr) return;
  const MarkTable table(marks, copy, at);
  const Index own = own_slot();
  pipe_barrier(Pipe::ALL, at);
  const std::int32_t round = table.load(own) + 1;
  table.store(own, round);
  for (Index other = 0; other < cores; ++other) {
    while (table.load(other) < round) {
    }
  }
}

void start_turns(const Address& marks, const Operand& copy, const Call& at) {
  if (Core::of_kind(CoreKind::vector, at) == nullptr) return;
  MarkTable(marks, copy, at).store(own_slot(), 0);
  sync_all(true, at);
}

void wait_for_turn(const Address& marks, const Operand& copy, const Call& at) {
  if (Core::of_kind(CoreKind::vector, at) == nullptr) return;
  const MarkTable table(marks, copy, at);
  pipe_barrier(Pipe::ALL, at);
  if (own_slot() == 0) return;
  const std::int32_t turns = table.load(own_slot());
  while (table.load(own_slot() - 1) <= turns) {
  }
}

void end_turn(const Address& marks, const Operand& copy, const Call& at) {
  if (Core::of_kind(CoreKind::vector, at) == nullptr) return;
  const MarkTable table(marks, copy, at);
  pipe_barrier(Pipe::ALL, at);
  table.store(own_slot(), table.load(own_slot()) + 1);
}

}  // namespace tiksim::ascendc
