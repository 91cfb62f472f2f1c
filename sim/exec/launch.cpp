#include "exec/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <thread>

#include "exec/group.hpp"

namespace tiksim::exec {
namespace {

/// Deals blocks to threads, and takes their results in block order.
class LaunchRun final : private LaunchScheduler {
 public:
  LaunchRun(Machine& machine, const LaunchPlan& plan, Tally& tally)
      : machine_(machine), plan_(plan), tally_(tally), instructions_(tally.issued) {}

  timing::Launch run() {
    const Index wanted = machine_.observers.empty() ? machine_.threads : 1;
    {
      // Only once the first block has ended is it known whether the others are part of its group.
      std::jthread meanwhile;
      if (wanted > 1 && machine_.computes_values && plan_.index == 0) {
        meanwhile = std::jthread([this] { make_tensors(); });
      }
      commit(0, Group(machine_, plan_, 0, *this).run());
    }
    next_block_ = blocks_done_;
    {
      const Index threads = std::min(wanted, plan_.blocks - blocks_done_);
      std::vector<std::jthread> others;
      try {
        for (Index i = 1; i < threads; ++i) others.emplace_back([this] { work(); });
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
        // The host allows no more threads, and fewer give the same result.
      }
      work();
    }
    if (failure_) std::rethrow_exception(failure_);
    check::find_races_between(footprints_, tally_.log);
    return {plan_.unit, std::move(programs_)};
  }

 private:
  /// Backwards, since the first block is likely to start with the first.
  void make_tensors() noexcept {
    try {
      std::for_each(machine_.gm.rbegin(), machine_.gm.rend(), std::mem_fn(&GmTensor::data));
    } catch (const std::bad_alloc&) {
      return;  // The block that needs the tensor tries again, and reports it.
    }
  }

  std::optional<Index> take_block() {
    const std::scoped_lock lock(mutex_);
    if (failure_ || next_block_ == plan_.blocks) return std::nullopt;
    return next_block_++;
  }

  void work() {
    try {
      while (const std::optional<Index> block = take_block()) {
        commit(*block, Group(machine_, plan_, *block, *this).run());
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      turn_.notify_all();
    }
  }

  void commit(Index block, GroupResult finished) {
    const std::scoped_lock lock(mutex_);
    instructions_ += finished.unreported;
    waiting_.emplace(block, std::move(finished));
    while (!failure_ && waiting_.contains(blocks_done_)) {
      GroupResult result = std::move(waiting_.extract(blocks_done_).mapped());
      blocks_done_ += result.blocks;
      failure_ = result.failure;
      tally_.absorb(std::move(result.tally));
      for (const check::BlockState& state : result.states)
        machine_.leftovers.pass_on(state, tally_.log);
      footprints_.push_back(std::move(result.gm));
      std::ranges::move(result.programs, std::back_inserter(programs_));
      if (!failure_ && tally_.issued > machine_.max_instructions) {
        tally_.log.stop(Kind::timeout,
                        fmt::format("the run has passed {} instructions. If it is meant to be this "
                                    "long, raise --max-instructions",
                                    with_commas(machine_.max_instructions)),
                        {{plan_.where, "was in this launch"}});
      }
    }
    turn_.notify_all();
    plan_.on_progress(blocks_done_, instructions_);
  }

  void wait_for_turn(Index block) override {
    std::unique_lock lock(mutex_);
    turn_.wait(lock, [&] { return failure_ || blocks_done_ == block; });
    if (failure_) throw check::Stop{};
  }

  void report_progress(Index instructions) override {
    const std::scoped_lock lock(mutex_);
    if (failure_) throw check::Stop{};
    instructions_ += instructions;
    plan_.on_progress(blocks_done_, instructions_);
  }

  Machine& machine_;
  const LaunchPlan& plan_;
  Tally& tally_;

  std::mutex mutex_;
  std::condition_variable turn_;
  Index next_block_ = 0;
  Index blocks_done_ = 0;
  Index instructions_;
  std::map<Index, GroupResult> waiting_;
  std::exception_ptr failure_;
  std::vector<check::GmFootprint> footprints_;
  std::vector<timing::BlockProgram> programs_;
};

}  // namespace

timing::Launch run_launch(Machine& machine, const LaunchPlan& plan, Tally& tally) {
  const std::vector<check::Mention> here{{plan.where}};
  if (plan.blocks < 1 || plan.blocks > kMaxBlocks) {
    tally.log.stop(Kind::field_range,
                   fmt::format("launch: blocks is {}, but must be 1 to {}",
                               with_commas(plan.blocks), with_commas(kMaxBlocks)),
                   here);
  }
  if (plan.unit == Unit::mixed && !machine.chip.split) {
    tally.log.stop(
        Kind::unsupported,
        fmt::format("launch: {} has unified cores, so there is nothing to mix. Launch on "
                    "Unit::cube, whose cores have a vector unit too",
                    machine.chip.name),
        here);
  }
  return LaunchRun(machine, plan, tally).run();
}

}  // namespace tiksim::exec
