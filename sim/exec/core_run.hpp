// One core running one block. This is the way of an instruction: is it legal, how is it ordered
// against earlier ones, what are its values, and what is the timing model told.
#pragma once

#include <list>

#include "check/flags.hpp"
#include "check/hazards.hpp"
#include "check/marks.hpp"
#include "check/pitch.hpp"
#include "check/unit_flags.hpp"
#include "exec/allocations.hpp"
#include "exec/datapath.hpp"
#include "exec/raw_tensors.hpp"
#include "exec/tally.hpp"
#include "timing/program.hpp"

namespace tiksim::exec {

class Group;
using check::Place;

/// A core's place in a launch.
struct CorePlacement {
  Index block;
  Index blocks;
  Index sub_block;
  CoreId core;
  std::size_t member;  ///< In its group.
};

class CoreRun {
 public:
  /// How the kernel asks to be checked.
  struct Modes {
    check::Sync sync = check::Sync::automatic;
    check::KindSet muted = 0;
  };

  /// State that a kernel sets, and later instructions inherit.
  struct Registers {
    isa::LaneSet mask = isa::LaneSet::first(128);
    bool counter_mode = false;
    Index count = 0;  ///< The mask, as counter mode reads it.
  };

  CoreRun(Machine& machine, Group& group, const CorePlacement& placement);

  const Chip& chip() const { return machine_.chip; }
  const CorePlacement& placement() const { return placement_; }
  Modes& modes() { return modes_; }
  Registers& registers() { return registers_; }
  Machine& machine() { return machine_; }
  Group& group() { return group_; }
  CallPath& calls() { return cache_->calls; }
  Allocations& allocations() { return allocations_; }
  CoreMemory& memory() { return memory_; }
  check::Ordering& ordering() { return ordering_; }
  Tally& tally() { return tally_; }

  timing::Program& program() { return program_; }

  isa::AtomicMode atomic_mode() const { return atomic_; }
  void set_atomic_mode(isa::AtomicMode mode, Place at);

  /// Called whenever the core goes on after others have had their turns on its thread.
  std::function<void()> on_resume = [] {};

  /// The next execution of a line.
  const check::Where& here(const Place& at);

  /// False for an illegal instruction, which becomes a finding and is left out.
  bool issue(const isa::Instruction& instruction, const Place& at);
  /// A finding on a call that is no instruction.
  void reject(Kind kind, std::string message, Place at);
  /// Keeps a tensor that an illegal instruction did not write from raising further findings.
  void mark_valid(const Operand& tensor);

  Operand allocate(const TensorRequest& request, Place at);
  /// Notes that `what`, which ends at byte `end`, may lie in the bytes that are reserved by
  /// default.
  void check_reserve(Buffer buffer, std::string_view what, Index end, const check::Where& where);
  Operand name(const RawRequest& request, Place at);
  void release(const Operand& tensor) noexcept;
  Operand compare_mask(Place at);
  Operand result_register(VectorResult which, DType dtype, Place at);
  /// The bytes that an instruction which issues now will find in UB. Null where they are not
  /// computed, or not yet, or lie outside the operand's reach.
  const std::byte* bytes_ahead(const Operand& from, Index bytes);
  bool reaches(const Operand& operand) const {
    if (operand.tensor->raw) return raw_tensors_.owns(operand);
    return operand.buffer() == Buffer::GM || allocations_.is_live(operand);
  }

  /// The kernel's body has returned.
  void finish();
  const check::BlockState& state() const { return state_; }
  timing::BlockProgram take_program() {
    return {placement_.block, placement_.core, std::move(program_)};
  }

  /// The last call that reached the simulator.
  const check::Where& last_call() const { return last_call_; }
  /// Adds a line for each pipe that is stuck at a flag, the earliest first.
  void describe_held(std::string& message, std::vector<check::Mention>& mentions);

 private:
  /// An instruction behind a wait whose set has not come yet.
  struct Held {
    isa::Instruction instruction;
    Form form;
    check::Step step;
  };

  /// Fills in the footprint of a form that is not known. False if the instruction is left out.
  bool describe(const isa::Instruction& instruction, Form& form);
  void require_runnable(const isa::Instruction& instruction, const isa::Footprint& footprint) const;
  /// Now and then, so that a long block takes little memory.
  void compact();
  /// A flag whose only fault is its id, or its pair of pipes, still orders its pipes, so that no
  /// races follow.
  bool still_orders(const isa::Instruction& instruction, Kind fault) const;
  check::Sync sync_of(const isa::Footprint& footprint) const;
  /// Lets other cores run, where this instruction polls GM or may store a mark there.
  void give_way(const isa::Footprint& footprint);
  void copy_what_fits(const isa::DataMove& move);
  void warn_of_spill(const isa::Footprint& footprint, const check::Where& where);
  bool is_blocked(const isa::Instruction& instruction);
  void perform(const isa::Instruction& instruction, Form& form, check::Step step);
  void synchronise(const isa::Instruction& instruction, check::Step step);
  void work(const isa::Instruction& instruction, Form& form, const check::Where& where);
  void touch_gm(const isa::Instruction& instruction, const isa::Footprint& footprint,
                const check::Where& where);
  void hold(const isa::Instruction& instruction, const isa::Footprint& footprint, check::Step step);
  void release_held();
  TensorScope scope_of(const Operand& tensor) const;
  void require_nothing_held(std::string_view occasion);

  Machine& machine_;
  Group& group_;
  Tally& tally_;
  CorePlacement placement_;
  Modes modes_;
  Registers registers_;
  isa::AtomicMode atomic_;
  check::BlockState state_;
  std::shared_ptr<CoreCache> cache_;
  check::Where last_call_;

  Allocations allocations_;
  CoreMemory memory_;
  RawTensors raw_tensors_;
  Datapath datapath_;
  Operand compare_mask_;
  std::optional<check::Mention> in_scratch_;  // What lies where the library's select writes.

  check::Ordering ordering_;
  check::Flags flags_;
  check::Hazards hazards_;
  check::PollDetector polls_;
  check::UnitFlags unit_flags_;
  check::PitchCheck pitches_;
  PerPipe<std::list<Held>> held_;
  Index held_count_ = 0;

  timing::Program program_;
};

}  // namespace tiksim::exec
