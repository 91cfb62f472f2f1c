// The unit of host work: cores that wait for each other, as fibers on one thread. A group starts as
// one block. The first block's group takes in all the others if it meets them at a barrier or flag,
// or may do so by a mark in GM.
#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "check/cross_flags.hpp"
#include "check/gm_hazards.hpp"
#include "check/scalar_caches.hpp"
#include "exec/launch.hpp"

namespace tiksim::exec {

/// What a group asks of the launch around it.
class LaunchScheduler {
 public:
  virtual ~LaunchScheduler() = default;

  /// Returns once every earlier block has finished, so that atomic adds land in block order.
  virtual void wait_for_turn(Index block) = 0;
  /// Called now and then. Throws `check::Stop` if an earlier block has stopped the run.
  virtual void report_progress(Index instructions) = 0;
};

struct GroupResult {
  explicit GroupResult(const check::Sites& sites) : tally(sites) {}

  Index blocks = 0;
  Index unreported = 0;  ///< Instructions since the last `report_progress`.
  Tally tally;
  check::GmFootprint gm;
  std::vector<timing::BlockProgram> programs;
  std::vector<check::BlockState> states;
  std::exception_ptr failure;
};

class Group {
 public:
  Group(Machine& machine, const LaunchPlan& plan, Index block, LaunchScheduler& scheduler);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  GroupResult run();

  // For its cores

  Tally& tally() { return tally_; }
  Index launch_index() const { return plan_.index; }
  void count_instruction(const check::Where& where) {
    if (++tally_.issued >= next_check_) check_progress(where);
  }
  /// Why this launch cannot run a cross-core instruction; empty if it can.
  std::string_view why_not(const isa::Instruction& instruction, CoreKind kind) const;
  void touch_gm(const isa::Footprint& footprint, bool cached, check::Ordering& ordering,
                check::Hazards& hazards);
  void clean_cache(const CoreRun& core, const Operand& element);

  /// Before a store that may be a mark. The others go first, so that one that polls for it shows
  /// that it does.
  void precede_mark(CoreRun& core);
  /// Before each turn of a polling loop. Lets the others run until one of them has stored to GM.
  void poll(CoreRun& core, const std::set<const TensorInfo*>& tensors);
  /// For the library's own marks, whose first look may succeed, so that no loop shows.
  void declare_marks(const TensorInfo* tensor) { marks_.note_polled({tensor}); }
  /// Once the current step is ordered: keeps the mark that it stores, or learns from those it sees.
  void pass_marks(const isa::Footprint& footprint, CoreRun& core);

  timing::SignalId signal(CoreRun& core, const isa::CrossCoreSet& set);
  timing::SignalId arrive_at_barrier(CoreRun& core);
  /// Lets the other members run until the core's counter is positive.
  timing::SignalId await(CoreRun& core, Index id);

 private:
  struct Member;

  Index cores_per_block() const {
    return plan_.unit == Unit::mixed ? 1 + plan_.vectors_per_cube : 1;
  }
  void add_block(Index block);
  void take_in_all_blocks(const CoreRun& asking);
  void take_in_first_wave();
  /// Waits until every earlier block has finished.
  void take_turn();
  void run_body(CoreRun& core);
  bool can_go_on(std::size_t index);
  /// Gives every other member that can go on a turn. False if none can.
  bool let_others_run();
  /// For the first member, which cannot go on either: lets those that poll take one more turn.
  void break_standstill();
  /// Lets the others run at least once, and until the member can go on.
  void pause(Member& member);
  [[noreturn]] void report_deadlock();
  void check_progress(const check::Where& where);

  Machine& machine_;
  const LaunchPlan& plan_;
  Index first_block_;
  LaunchScheduler& scheduler_;

  Tally tally_;
  Index next_check_ = 0;
  Index reported_ = 0;
  bool has_turn_ = false;
  check::CrossFlags flags_;
  check::GmHazards gm_hazards_;
  check::ScalarCaches caches_;
  check::PolledMarks marks_;
  std::map<std::pair<std::size_t, check::Step>, timing::SignalId> mark_signals_;
  Index stores_ = 0;      // To GM, by any member.
  Index idle_turns_ = 0;  // Of polling, since the last of them.
  std::vector<std::unique_ptr<Member>> members_;
};

}  // namespace tiksim::exec
