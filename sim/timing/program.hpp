// What the timing model is told about a run.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/footprint.hpp"
#include "isa/instruction.hpp"
#include "tiksim/chip.hpp"
#include "timing/cost.hpp"

namespace tiksim::timing {

/// An instruction's place in its program, from 0.
using Step = std::uint32_t;

/// A meeting of cores, unique within a launch. It is complete when every step that signals it has
/// finished.
using SignalId = std::uint64_t;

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

struct SignalUse {
  Step step = 0;
  SignalId signal = 0;
};

/// The instructions that one core issues for one block, as compact records.
class Program {
 public:
  explicit Program(const Chip& chip);

  /// In the order of issue. `set_flag`, `cross_core_set` and barriers finish with the earlier work
  /// of their pipe (of all pipes, for `ALL` and `block_barrier`) without being told to.
  Step append(const isa::Instruction& instruction, const isa::Footprint& footprint, SiteId site);

  /// `waiter` starts after `awaited` has finished. Either may be the later step: a `wait_flag` may
  /// precede its `set_flag`.
  void add_wait(Step waiter, Step awaited);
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

  /// No more steps follow.
  void close();

  // For the model, once closed. The lists are in the order of their steps.

  const std::vector<Record>& records() const { return records_; }
  const std::vector<Wait>& waits() const { return waits_; }
  const std::vector<Delay>& delays() const { return delays_; }
  const std::vector<SignalUse>& signals() const { return signals_; }
  const std::vector<SignalUse>& awaits() const { return awaits_; }
  Transfer transfer_of(const Record& record) const;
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
  std::vector<Record> records_;
  std::vector<Transfer> shapes_;  ///< Starting at address 0.
  std::vector<Wait> waits_;
  std::vector<Wait> waits_across_barriers_;
  std::vector<Delay> delays_;
  std::vector<SignalUse> signals_;
  std::vector<SignalUse> awaits_;
  PerPipe<Step> steps_to_last_;                  ///< The last step of each pipe, plus one.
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
