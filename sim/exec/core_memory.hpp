// The bytes that one core reaches, on chip and in GM, and their tags.
#pragma once

#include <array>
#include <vector>

#include "check/cells.hpp"
#include "check/undefined.hpp"
#include "exec/machine.hpp"

namespace tiksim::exec {

class CoreMemory final : public check::TagStore {
 public:
  CoreMemory(Machine& machine, check::Cells& cells) : machine_(machine), cells_(cells) {}
  CoreMemory(const CoreMemory&) = delete;
  CoreMemory& operator=(const CoreMemory&) = delete;
  ~CoreMemory() override;

  /// Makes room for a new on-chip tensor.
  void cover(const Operand& tensor);

  /// The byte at which `operand` starts. A buffer gets its bytes when they are first used.
  std::byte* data(const Operand& operand) {
    std::byte* const start = buffers_[operand.buffer()].start;
    return start != nullptr ? start + operand.address() : find_data(operand);
  }

  /// Moves UB to where a kernel can hold pointers into it.
  const Mapping& map_ub();
  const Mapping* mapped_ub() const { return mapped_ub_ ? &*mapped_ub_ : nullptr; }

  Tag worst(const Operand& operand, const Span& span) override;
  bool any_skipped(const Operand& operand, const Span& span);
  void find_undefined(const Operand& operand, ByteRange range,
                      std::vector<TaggedRange>& found) override;
  void assign(const Operand& operand, const Span& span, Tag tag) override;
  const std::byte* peek(const Operand& operand) override;

  // The usual case of the above. Cells keep a copy of their tags, which in a loop seldom change.

  /// The worst tag among the bytes that an instruction reads.
  Tag worst_source(const isa::Footprint& footprint, const check::Touches& touches);
  void tag_results(const isa::Footprint& footprint, const check::Touches& touches, Tag tag);

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };

  struct Storage {
    std::byte* start = nullptr;  ///< Null unless the bytes up to `end` are there.
    Index end = 0;
    std::vector<Line> lines;
    Definedness tags;
  };

  std::byte* find_data(const Operand& operand);
  Tag look_up_worst(const check::Touches::Touch& read);

  /// Memory that this thread's last cores have left, for its next ones. Were it freed, the small
  /// records of a block would settle in the hole, and each block would take new memory.
  static std::vector<std::vector<Line>>& spares(Buffer buffer);

  Machine& machine_;
  check::Cells& cells_;
  PerBuffer<Storage> buffers_;
  std::optional<Mapping> mapped_ub_;
};

}  // namespace tiksim::exec
