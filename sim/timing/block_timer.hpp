// One block on one core: a scalar unit that issues in order into the bounded queues of the pipes.
// All that is local to the core advances by arithmetic, in the order of time.
#pragma once

#include <deque>
#include <limits>

#include "timing/tally.hpp"
#include "timing/transfer_engine.hpp"

namespace tiksim::timing {

/// Where a core meets the others.
class Outside {
 public:
  virtual ~Outside() = default;
  virtual void transport(Chunk& chunk) = 0;
  virtual void raise(SignalId signal, const Timed& when) = 0;
  /// Empty while the signal is incomplete. The core is then woken when it completes.
  virtual std::optional<Timed> await(SignalId signal) = 0;
};

class BlockTimer {
 public:
  struct Context {
    const ChipFigures& figures;
    Outside& outside;
    CoreTally& tally;
    const Observer& observer;
  };

  /// `number` is the program's in `Link`. The scalar unit is ready at `begin`.
  BlockTimer(const Context& context, const BlockProgram& block, std::uint32_t number,
             const Timed& begin);

  /// Works on until a chunk is due after `horizon`, and returns when that is. Returns nothing if
  /// the block is done, or waits for a signal.
  std::optional<Cycle> advance(Cycle horizon);

  bool done() const { return finished_ == records_.size(); }
  /// When the block had drained.
  const Timed& end() const { return end_; }

 private:
  static constexpr Cycle kNever = std::numeric_limits<Cycle>::max();

  /// Why and until when the scalar unit last stood still.
  struct Hold {
    Stall why = Stall::launch;
    Cycle until = 0;
  };

  struct Entry {
    Step step = 0;
    std::uint32_t first_wait = 0;
    Timed issue;
    Hold hold;
    Cycle issuing = 0;
  };

  struct Slot {
    Step step = 0;
    Cycle freed = 0;
  };

  struct PipeState {
    std::deque<Entry> queue;  ///< The front stays while it runs.
    std::vector<Slot> slots;  ///< A ring of the latest starts, as long as the queue is deep.
    std::size_t issued = 0;
    std::size_t started = 0;
    std::optional<Step> blocked_on;
    Cycle due = kNever;  ///< When the front starts, or sends its next chunk, if that is known.
    Timed start;         ///< Of the front.
    Timed free;          ///< When the next step may start.
    Timed drained;       ///< When all earlier steps have ended.
    bool transferring = false;  ///< Its latest work was a transfer.
    std::optional<TransferEngine> transfer;
  };

  void issue(bool overflow);
  Cycle cycles_to_issue(const Record& record);
  void resolve(Pipe pipe);
  bool await_signals(Step step, Timed& start);
  void raise_signals(Step step, const Timed& when);
  void run_front(Pipe pipe);
  void send_chunk(Pipe pipe);
  void retire(Pipe pipe, Cycle free, Cycle landed, Cycle contended);
  void count_stall(Pipe pipe, const Entry& entry, Cycle idle_from);

  Link link(Step step, Moment moment, Cause cause) const { return {number_, step, moment, cause}; }

  Context context_;
  const ControlFigures& control_;
  const BlockProgram& block_;
  const std::vector<Record>& records_;
  const std::vector<Wait>& waits_;
  std::uint32_t number_;

  PerPipe<PipeState> pipes_;
  std::vector<Cycle> ends_;  ///< By step; `kNever` until known.
  std::size_t finished_ = 0;
  Timed end_;

  Step next_step_ = 0;
  std::uint32_t next_wait_ = 0;
  std::uint32_t next_delay_ = 0;
  Timed scalar_;  ///< When the scalar unit is free to issue.
  Hold hold_;
  std::optional<Step> arrived_at_;  ///< The barrier whose signal is already raised.

  Cycle l1_written_until_ = 0;
  Cycle l1_write_delay_ = 0;  ///< Owed by MTE2's next chunk into L1.
};

}  // namespace tiksim::timing
