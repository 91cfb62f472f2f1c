// The steps of a program, in about four bytes each.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tiksim/isa/op.hpp"
#include "tiksim/isa/operand.hpp"
#include "tiksim/isa/units.hpp"
#include "tiksim/memory/hash_index.hpp"

namespace tiksim::timing {

/// An instruction's place in its program, from 0.
using Step = std::uint32_t;

/// One instruction, in 16 bytes.
struct Record {
  SiteId site : 28 = 0;
  SiteId inserted : 4 = 0;  ///< Barriers and flag calls that the vendor's compiler puts before it.
  Op op = Op::data_move;
  Pipe pipe : 4 = Pipe::S;
  bool is_transfer : 1 = false;
  bool drains : 1 = false;  ///< It starts only when its pipe's earlier work has finished.
  bool sets_mask : 1 = false;
  bool flagged : 1 = false;  ///< A flag follows it, for another pipe or core.
  std::uint16_t latency = 0;
  std::uint64_t amount : 44 = 0;  ///< Cycles of work; for a transfer, its GM address.
  std::uint64_t detail : 20 = 0;  ///< Cycles of bank conflicts; for a transfer, which shape it has.

  Index bank_conflicts() const { return is_transfer ? 0 : detail; }
};

struct Wait {
  Step waiter = 0;
  Step awaited : 31 = 0;
  bool handover : 1 = false;
};

/// Work of the scalar unit before it issues a step.
struct Delay {
  Step step = 0;
  std::uint32_t cycles = 0;
};

/// Steps written out in full, which is how they are made and edited. The lists are in order.
struct Listing {
  std::vector<Record> records;
  std::vector<Wait> waits;
  std::vector<Delay> delays;
};

/// The turns of a loop differ only in their GM addresses, if a wait says how far back it looks and
/// not at which step. So a step is the number of a pattern, and addresses are kept apart.
class PackedSteps {
 public:
  struct Awaited {
    std::int32_t distance;  ///< Below 0 for a later step.
    Pipe pipe;
    bool handover;

    bool operator==(const Awaited&) const = default;
  };

  struct Pattern {
    Record record;  ///< With no address, and never flagged.
    std::uint32_t delay = 0;
    std::uint32_t first_wait = 0;
    std::uint32_t waits = 0;
    std::uint32_t next = 0;  ///< The pattern that last came after it.
  };

  /// The first record is that of step `size()`. Every awaited step must be here or there.
  void append(const Listing& more);
  void flag(Step step) { steps_[step] |= 1U; }
  /// No more steps follow.
  void close();
  /// The steps before `end`.
  Listing unpack(Step end) const;
  Listing unpack() const { return unpack(size()); }

  Step size() const { return static_cast<Step>(steps_.size()); }
  const Pattern& pattern(Step step) const { return patterns_[steps_[step] >> 1U]; }
  bool is_flagged(Step step) const { return (steps_[step] & 1U) != 0; }
  std::span<const Awaited> waits_of(const Pattern& pattern) const {
    return {awaited_.data() + pattern.first_wait, pattern.waits};
  }
  /// One for each transfer, in order.
  const std::vector<Index>& addresses() const { return addresses_; }
  /// No wait looks further back than this.
  Step longest_wait() const { return longest_wait_; }

 private:
  /// `pattern`'s waits are the last ones in `awaited_`.
  std::uint32_t number_of(const Pattern& pattern);

  std::vector<std::uint32_t> steps_;  // Twice the pattern's number, plus one if flagged.
  std::vector<Index> addresses_;
  std::vector<Pattern> patterns_;
  std::vector<Awaited> awaited_;
  HashIndex index_;
  Step longest_wait_ = 0;
};

}  // namespace tiksim::timing
