// One block on one core: a scalar unit that issues in order into the bounded queues of the pipes.
// All that is local to the core advances by arithmetic, in the order of time.
#pragma once

#include <limits>

#include "timing/tally.hpp"
#include "timing/transfer_engine.hpp"
#include "timing/window.hpp"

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

  bool done() const { return unfinished_ == 0; }
  /// When the block had drained.
  const Timed& end() const { return end_; }

 private:
  static constexpr Cycle kNever = std::numeric_limits<Cycle>::max() / 8;

  /// Why and until when the scalar unit last stood still.
  struct Hold {
    Stall why = Stall::launch;
    Cycle until = 0;
  };

  /// A step in a pipe's queue.
  struct Entry {
    const PackedSteps::Pattern* pattern = nullptr;
    Step step = 0;
    std::uint32_t transfer = 0;  ///< The place of its address.
    bool signals = false;
    bool awaits = false;
    std::uint32_t first_signal = 0;  ///< These two are set only with one of the above.
    std::uint32_t first_await = 0;
    Timed issue;
    Hold hold;
    Cycle issuing = 0;
    Cycle started = 0;
  };

  struct PipeState {
    /// The front stays while it runs. Behind it lie steps that have left, as far as the queue is
    /// deep, since their starts have made room for later ones.
    Window<Entry> queue;
    std::size_t issued = 0;
    std::size_t started = 0;
    std::size_t retired = 0;
    Step blocked_on = 0;
    Timed start;                ///< Of the front.
    Timed free;                 ///< When the next step may start.
    Timed drained;              ///< When all earlier steps have ended.
    bool transferring = false;  ///< Its latest work was a transfer.
    std::optional<TransferEngine> transfer;

    bool empty() const { return retired == issued; }
    Entry& front() { return queue[retired]; }
  };

  void issue(bool overflow);
  void enqueue(const PackedSteps::Pattern& pattern, PipeState& pipe);
  void note_meetings(Entry& entry);
  void make_room_for_end();
  void resolve(Pipe pipe);
  bool await_signals(const Entry& entry, Timed& start);
  void raise_signals(const Entry& entry, const Timed& when);
  void run_front(Pipe pipe);
  void send_chunk(Pipe pipe);
  void retire(Pipe pipe, Cycle free, Cycle landed, Cycle contended);
  void count_stall(Pipe pipe, const Entry& entry, Cycle idle_from);

  Link link(Step step, Moment moment, Cause cause) const { return {number_, step, moment, cause}; }
  static unsigned bit_of(Pipe pipe) { return 1U << static_cast<unsigned>(pipe); }
  /// The pipe goes in the low bits, so that the least of all says who is next. The first pipe wins
  /// a tie.
  void set_due(Pipe pipe, Cycle cycle) { due_[pipe] = 8 * cycle + static_cast<Cycle>(pipe); }

  Context context_;
  const ControlFigures& control_;
  const BlockProgram& block_;
  const PackedSteps& steps_;
  std::span<const SignalUse> signals_;
  std::span<const SignalUse> awaits_;
  std::uint32_t number_;
  std::size_t depth_;

  PerPipe<PipeState> pipes_;
  PerPipe<Cycle> due_;  ///< When the front starts, or sends its next chunk, if that is known.
  // A front whose start is not known yet is in one of these sets of pipes.
  unsigned unresolved_ = 0;  ///< It is worth a look.
  unsigned blocked_ = 0;     ///< It waits for a step to end.
  unsigned asleep_ = 0;      ///< It waits for a signal.

  Window<Cycle> ends_;  ///< By step; `kNever` until known.
  Step first_end_ = 0;  ///< No step before it can be awaited any more.
  Step unfinished_;
  Timed end_;

  Step next_step_ = 0;
  std::uint32_t next_transfer_ = 0;
  Step next_meeting_ = 0;  ///< No earlier step that is still to issue signals or awaits.
  std::uint32_t next_signal_ = 0;
  std::uint32_t next_await_ = 0;
  Timed scalar_;  ///< When the scalar unit is free to issue.
  Hold hold_;
  std::optional<Step> arrived_at_;  ///< The barrier whose signal is already raised.

  Cycle l1_written_until_ = 0;
  Cycle l1_write_delay_ = 0;  ///< Owed by MTE2's next chunk into L1.
};

}  // namespace tiksim::timing
