// What the timing model is told about a run.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/footprint.hpp"
#include "isa/instruction.hpp"
#include "tiksim/chip.hpp"
#include "timing/cost.hpp"
#include "timing/packed_steps.hpp"

namespace tiksim::timing {

/// A meeting of cores, unique within a launch. It is complete when every step that signals it has
/// finished.
using SignalId = std::uint64_t;

struct SignalUse {
  Step step = 0;
  SignalId signal = 0;
};

/// The instructions that one core issues for one block. The latest are open, and can still be given
/// waits. The others are packed.
class Program {
 public:
  explicit Program(const Chip& chip);

  /// In the order of issue. `set_flag`, `cross_core_set` and barriers finish with the earlier work
  /// of their pipe (of all pipes, for `ALL` and `block_barrier`) without being told to.
  Step append(const isa::Instruction& instruction, const isa::Footprint& footprint, SiteId site);
  /// The same for an instruction that gave `record` before, and touches no GM.
  void append(const Record& record, SiteId site) {
    open_.records.emplace_back(record).site = site;
    steps_to_last_[record.pipe] = size();
  }
  const Record& open_record(Step step) const { return open_.records[step - packed_.size()]; }

  /// `waiter` starts after `awaited` has finished. Either may be the later step: a `wait_flag` may
  /// precede its `set_flag`.
  void add_wait(Step waiter, Step awaited) { open_.waits.push_back({waiter, awaited, false}); }
  /// An mmad and a fixpipe that pass L0C between them tile by tile, under the unit flag.
  void add_handover(Step waiter, Step awaited);
  /// What the vendor's compiler inserts before `step`: a barrier on its pipe, or a set and a wait.
  void insert_barrier(Step step);
  void insert_flag(Step step, Step awaited);
  /// A wait that a barrier on all pipes has made needless. It only serves advice.
  void note_wait_across_barrier(Step waiter, Step awaited);
  void add_signal(Step step, SignalId signal);
  /// `step` is on the scalar pipe. A `block_barrier` signals first and then awaits.
  void add_await(Step step, SignalId signal);

  /// The scalar unit works for that long before it issues the next step.
  void delay_issue(Index cycles);

  /// The steps so far get no more waits.
  void pack();
  /// No more steps follow.
  void close();

  Step size() const { return packed_.size() + static_cast<Step>(open_.records.size()); }
  Pipe pipe_of(Step step) const {
    return (step < packed_.size() ? record(step) : open_record(step)).pipe;
  }

  // For the model, once closed. The lists are in the order of their steps.

  const PackedSteps& steps() const { return packed_; }
  /// It has no address, and is never flagged.
  const Record& record(Step step) const { return packed_.pattern(step).record; }
  const std::vector<SignalUse>& signals() const { return signals_; }
  const std::vector<SignalUse>& awaits() const { return awaits_; }
  /// It starts at address 0.
  const Transfer& shape_of(const Record& record) const { return shapes_[record.detail]; }
  /// Cycles of work, were there no other core.
  Index unhindered_work(Step step) const;

  /// The kernel's set-up is among its steps and delays, so the usual one is not charged.
  bool has_own_head = false;
  Index queue_calls = 0;  ///< Of Ascend C, whose cost is among the delays.

 private:
  friend class Editor;

  explicit Program(std::shared_ptr<const ChipFigures> figures) : figures_(std::move(figures)) {}

  std::size_t shape_number(Transfer transfer);
  bool misses_scalar_cache(const Operand& element, Index address);
  void await_all_pipes(Step step);
  void drop_implied_waits();

  std::shared_ptr<const ChipFigures> figures_;
  Listing open_;
  PackedSteps packed_;
  std::vector<Transfer> shapes_;  ///< Starting at address 0.
  std::vector<Wait> waits_across_barriers_;
  std::vector<SignalUse> signals_;
  std::vector<SignalUse> awaits_;
  PerPipe<PerPipe<Step>> awaited_below_;  ///< [waiter][awaited], by the waits that are packed.
  PerPipe<Step> steps_to_last_;           ///< The last step of each pipe, plus one.
  std::array<std::uint32_t, 8> scalar_lines_{};  ///< The GM lines that the scalar unit read last.
};

struct BlockProgram {
  Index block = 0;
  CoreId core;
  Program program;
};

struct Launch {
  Unit unit = Unit::vector;
  std::vector<BlockProgram> programs;  ///< In block order; cube, then vector cores, when mixed.
};

}  // namespace tiksim::timing
