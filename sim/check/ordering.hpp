// What is sure to have finished before an instruction starts, whatever the timing.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "check/sites.hpp"
#include "isa/footprint.hpp"

namespace tiksim::check {

/// An instruction's place in its core's program, from 0.
using Step = std::uint32_t;

/// Of one core in one block. A step has to leave three bits free in a `StepMark`.
inline constexpr Index kMostSteps = 500'000'000;

/// A vector clock over one core. A pipe finishes its steps in order, so one bound serves for all.
struct Clock {
  /// Beside the pipes: steps that were issued. A scalar read is over once the next step issues,
  /// whereas a scalar store needs a flag like any other write.
  static constexpr std::size_t kIssue = kPipes.size();

  std::array<Step, kPipes.size() + 1> below{};

  static Pipe pipe_of(std::size_t slot) { return slot == kIssue ? Pipe::S : kPipes[slot]; }

  bool covers(std::size_t slot, Step step) const { return step < below[slot]; }
  void merge(const Clock& other) {
    const Clock from = other;  // The compiler uses vectors only where the two cannot overlap.
    for (std::size_t i = 0; i < below.size(); ++i)
      below[i] = std::max<std::int32_t>(below[i], from.below[i]);
  }
};

/// A clock for each member of a group of cores. Missing ones cover nothing.
using Knowledge = std::vector<Clock>;

void merge(Knowledge& into, const Knowledge& from);

/// Who orders an instruction against the others of its core.
enum class Sync : std::uint8_t {
  automatic,  ///< tiksim does, as TIK does.
  /// The vendor's compiler does, but only on a vector core: V with V, and S with any other pipe.
  compiler,
  doubtful,  ///< A scalar store to GM. The manual does not settle whether the compiler orders it.
  manual,    ///< The kernel's own flags and barriers.
  hidden,    ///< The same, for the copy into BT or FB that a call makes for itself.
};

/// The order among one core's steps, and what it has learnt of other cores.
class Ordering {
 public:
  struct Record {
    Clock finished;  ///< What has finished once this step has.
    Where where;
    Step step;
    Sync sync;
    bool chained;
    bool unit_flag;
    bool is_pinned = false;

    bool manual() const { return sync != Sync::automatic; }
    bool compiled() const { return sync == Sync::compiler || sync == Sync::doubtful; }
    std::size_t slot() const {
      return where.op == Op::scalar_read ? Clock::kIssue : static_cast<std::size_t>(where.pipe);
    }
  };

  explicit Ordering(std::size_t member) : member_(member) {}

  Step issue(const Where& where, const isa::Footprint& footprint, Sync sync);
  /// The reference lasts until the next step issues.
  const Record& operator[](Step step) const {
    return step >= first_recent_ ? recent_[step - first_recent_] : remembered(step);
  }
  Step issued() const { return issued_; }
  std::size_t member() const { return member_; }

  /// A long program would fill the host's memory with records that nothing asks for again. This
  /// drops all but those of `wanted`, and those that are pinned. Every step must have finished.
  void forget_all_but(std::vector<Step> wanted);
  void pin_current() { recent_[current_ - first_recent_].is_pinned = true; }
  std::size_t recent_steps() const { return issued_ - first_recent_; }

  /// Makes `step` the current one. A held step starts later than it was issued.
  void start(Step step);
  Step current() const { return current_; }
  const Record& current_record() const { return recent_[current_ - first_recent_]; }
  void finish();

  /// Whether the current step starts after `earlier` has finished.
  bool follows(std::size_t slot, Step earlier) const {
    return clock().covers(slot, earlier) || (pipe_ == Pipe::S && Clock::pipe_of(slot) == Pipe::S);
  }
  /// The same for a step of another member.
  bool follows(std::size_t member, std::size_t slot, Step earlier) const {
    return member < others_.size() && others_[member].covers(slot, earlier);
  }
  /// Whether a barrier on the pipe of `earlier` has come since.
  bool fenced(Step earlier) const;

  /// From the current step on, its pipe starts after `earlier` has finished.
  void wait_for(Step earlier) { pipes_[pipe_].merge((*this)[earlier].finished); }
  /// The same under the unit flag, where a fixpipe may still be draining other tiles.
  void take_over_from(Step earlier);
  /// As if a barrier on its pipe stood before the current step, which is not the pipe's first.
  void insert_barrier() { wait_for(last_finished_[pipe_]); }
  void barrier(Pipe pipe);
  /// The scalar stores so far are done before anything else issues.
  void complete_scalar_stores() { pipes_[Pipe::S] = finished(); }
  /// The last barrier on all pipes; 0 if there was none.
  Step last_drain() const { return last_drain_; }

  /// What a core may rely on after it sees a signal that the current step sends.
  Knowledge publish() const;
  void learn(const Knowledge& knowledge);

 private:
  const Clock& clock() const { return pipes_[pipe_]; }
  Clock finished() const;
  const Record& remembered(Step step) const;

  std::size_t member_;
  std::vector<Record> recent_;  // From `first_recent_` on. It may be longer than what is in use.
  std::vector<Record> wanted_;  // The older ones, in order.
  std::deque<Record> pinned_;   // The same.
  Step first_recent_ = 0;
  Step issued_ = 0;
  PerPipe<Clock> pipes_;  // The scalar pipe's holds for everything that is issued later.
  PerPipe<Step> last_finished_;
  Knowledge others_;
  Step current_ = 0;
  Step last_drain_ = 0;
  Pipe pipe_ = Pipe::S;
};

inline Step Ordering::issue(const Where& where, const isa::Footprint& footprint, Sync sync) {
  if (recent_steps() == recent_.size()) recent_.emplace_back();
  Record& record = recent_[recent_steps()];
  record.where = where;
  record.step = issued_;
  record.sync = sync;
  record.chained = footprint.chained;
  record.unit_flag = footprint.unit_flag;
  record.is_pinned = false;
  return issued_++;
}

inline void Ordering::start(Step step) {
  current_ = step;
  pipe_ = current_record().where.pipe;
  pipes_[pipe_].merge(pipes_[Pipe::S]);
  pipes_[pipe_].below[Clock::kIssue] = pipes_[Pipe::S].below[Clock::kIssue] = issued();
}

inline void Ordering::finish() {
  Record& record = recent_[current_ - first_recent_];
  record.finished = clock();
  record.finished.below[record.slot()] = current_ + 1;
  last_finished_[pipe_] = current_;
}

}  // namespace tiksim::check
