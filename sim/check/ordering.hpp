// What is sure to have finished before an instruction starts, whatever the timing.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "check/paged_list.hpp"
#include "check/sites.hpp"
#include "isa/footprint.hpp"

namespace tiksim::check {

/// An instruction's place in its core's program, from 0.
using Step = std::uint32_t;

/// A vector clock over one core. A pipe finishes its steps in order, so one bound serves for all.
struct Clock {
  /// Beside the pipes: steps that were issued. A scalar read is over once the next step issues,
  /// whereas a scalar store needs a flag like any other write.
  static constexpr std::size_t kIssue = kPipes.size();

  std::array<Step, kPipes.size() + 1> below{};

  bool covers(std::size_t slot, Step step) const { return step < below[slot]; }
  void merge(const Clock& other) {
    for (std::size_t i = 0; i < below.size(); ++i) below[i] = std::max(below[i], other.below[i]);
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
    Sync sync;
    bool chained;
    bool unit_flag;

    bool manual() const { return sync != Sync::automatic; }
    bool compiled() const { return sync == Sync::compiler || sync == Sync::doubtful; }
    std::size_t slot() const {
      return where.op == Op::scalar_read ? Clock::kIssue : static_cast<std::size_t>(where.pipe);
    }
  };

  explicit Ordering(std::size_t member) : member_(member) {}

  Step issue(const Where& where, const isa::Footprint& footprint, Sync sync);
  const Record& operator[](Step step) const { return records_[step]; }
  Step issued() const { return static_cast<Step>(records_.size()); }
  std::size_t member() const { return member_; }

  /// Makes `step` the current one. A held step starts later than it was issued.
  void start(Step step);
  Step current() const { return current_; }
  void finish();

  /// Whether the current step starts after `earlier` has finished.
  bool follows(Step earlier) const {
    const Record& record = records_[earlier];
    return clock().covers(record.slot(), earlier) ||
           (record.where.pipe == Pipe::S && pipe_ == Pipe::S);
  }
  /// The same for a step of another member.
  bool follows(std::size_t member, std::size_t slot, Step earlier) const {
    return member < others_.size() && others_[member].covers(slot, earlier);
  }
  /// Whether a barrier on the pipe of `earlier` has come since.
  bool fenced(Step earlier) const;

  /// From the current step on, its pipe starts after `earlier` has finished.
  void wait_for(Step earlier) { pipes_[pipe_].merge(records_[earlier].finished); }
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

  std::size_t member_;
  PagedList<Record> records_;
  PerPipe<Clock> pipes_;  // The scalar pipe's holds for everything that is issued later.
  PerPipe<Step> last_finished_;
  Knowledge others_;
  Step current_ = 0;
  Step last_drain_ = 0;
  Pipe pipe_ = Pipe::S;
};

}  // namespace tiksim::check
