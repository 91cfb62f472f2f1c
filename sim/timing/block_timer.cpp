#include "timing/block_timer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace tiksim::timing {

BlockTimer::BlockTimer(const Context& context, const BlockProgram& block, std::uint32_t number,
                       const Timed& begin)
    : context_(context),
      control_(context.figures.control),
      block_(block),
      steps_(block.program.steps()),
      signals_(block.program.signals()),
      awaits_(block.program.awaits()),
      number_(number),
      depth_(control_.queue_depth),
      unfinished_(steps_.size()),
      end_(begin),
      scalar_(begin) {
  for (const Pipe pipe : kPipes) {
    pipes_[pipe].free = pipes_[pipe].drained = begin;
    set_due(pipe, kNever);
  }
}

[[gnu::flatten]] std::optional<Cycle> BlockTimer::advance(Cycle horizon) {
  unresolved_ |= std::exchange(asleep_, 0);
  for (bool overflow = false; !done();) {
    issue(std::exchange(overflow, false));
    for (unsigned rest = std::exchange(unresolved_, 0); rest != 0; rest &= rest - 1)
      resolve(kPipes[std::countr_zero(rest)]);

    Cycle first = due_[Pipe::S];
#pragma GCC unroll 7
    for (const Cycle due : due_.slots) first = std::min(first, due);
    const Cycle due = first >> 3U;
    const auto next = static_cast<Pipe>(first & 7U);
    if (due == kNever) {
      if (!pipes_[Pipe::S].empty() || next_step_ == steps_.size()) return std::nullopt;
      overflow = true;  // A full queue waits for a flag that is set further on.
    } else if (!pipes_[next].transfer) {
      run_front(next);
    } else if (due <= horizon) {
      send_chunk(next);
    } else {
      return due;
    }
  }
  return std::nullopt;
}

/// Issues until a queue is full, or a step has to finish on the scalar unit itself.
void BlockTimer::issue(bool overflow) {
  for (; next_step_ < steps_.size() && pipes_[Pipe::S].empty(); ++next_step_) {
    const PackedSteps::Pattern& pattern = steps_.pattern(next_step_);
    PipeState& pipe = pipes_[pattern.record.pipe];
    if (pipe.issued >= pipe.started + depth_) {
      if (!std::exchange(overflow, false)) return;
    } else if (pipe.issued >= depth_) {
      const Entry& gone = pipe.queue[pipe.issued - depth_];
      if (gone.started > scalar_.cycle) {
        context_.tally.pipes[Pipe::S].stalls[Stall::queue_full] += gone.started - scalar_.cycle;
        scalar_ = {gone.started, link(gone.step, Moment::start, Cause::queue_full)};
        hold_ = {Stall::queue_full, gone.started};
      }
    }
    enqueue(pattern, pipe);
  }
}

void BlockTimer::enqueue(const PackedSteps::Pattern& pattern, PipeState& pipe) {
  const Record& record = pattern.record;
  Cycle cycles = record.sets_mask ? control_.mask_issue : control_.issue;
  if (record.is_transfer && record.pipe != Pipe::S) cycles = control_.transfer_issue;
  cycles += pattern.delay + record.inserted * control_.issue;
  context_.tally.pipes[Pipe::S].busy += cycles;

  if (!ends_.has_room(first_end_, next_step_)) make_room_for_end();
  ends_[next_step_] = kNever;
  const std::size_t kept = std::min(pipe.retired, std::max(pipe.issued + 1, depth_) - depth_);
  if (!pipe.queue.has_room(kept, pipe.issued)) pipe.queue.grow(kept, pipe.issued);
  if (pipe.empty()) unresolved_ |= bit_of(record.pipe);
  const Cycle issued = scalar_.cycle + cycles;
  Entry& entry = pipe.queue[pipe.issued++];
  entry.pattern = &pattern;
  entry.step = next_step_;
  entry.transfer = next_transfer_;
  entry.issue = {issued, scalar_.after};
  entry.hold = hold_;
  entry.issuing = cycles;
  entry.signals = entry.awaits = false;
  if (next_step_ == next_meeting_) note_meetings(entry);

  scalar_ = {issued, link(next_step_, Moment::issue, Cause::issue)};
  if (record.is_transfer) ++next_transfer_;
}

[[gnu::noinline]] void BlockTimer::note_meetings(Entry& entry) {
  next_meeting_ = steps_.size();
  const auto pass = [&](std::span<const SignalUse> uses, std::uint32_t& next) {
    const std::uint32_t first = next;
    while (next < uses.size() && uses[next].step == entry.step) ++next;
    if (next < uses.size()) next_meeting_ = std::min(next_meeting_, uses[next].step);
    return next > first;
  };
  entry.first_signal = next_signal_;
  entry.first_await = next_await_;
  entry.signals = pass(signals_, next_signal_);
  entry.awaits = pass(awaits_, next_await_);
}

[[gnu::noinline]] void BlockTimer::make_room_for_end() {
  Step oldest = next_step_;
  for (PipeState& pipe : pipes_.slots) {
    if (!pipe.empty()) oldest = std::min(oldest, pipe.front().step);
  }
  first_end_ = oldest - std::min(oldest, steps_.longest_wait());
  // With as much room again to spare, this is seldom called.
  if (!ends_.has_room(first_end_, 2 * std::size_t{next_step_} - first_end_ + 16))
    ends_.grow(first_end_, next_step_);
}

/// Finds when the pipe's front starts, if all that it waits for is known.
void BlockTimer::resolve(Pipe pipe) {
  PipeState& state = pipes_[pipe];
  const Entry& entry = state.front();
  const Record& record = entry.pattern->record;
  Timed start{entry.issue.cycle, link(entry.step, Moment::issue, Cause::issue)};
  start.delay_to(state.free.cycle, state.free.after);
  if (record.drains && state.started > 0) {
    Link after = state.drained.after;
    after.cause = Cause::drain;
    start.delay_to(
        state.drained.cycle + (record.sets_mask ? context_.figures.vector.mask_cycles : 0), after);
  }

  for (const auto [distance, its_pipe, handover] : steps_.waits_of(*entry.pattern)) {
    const Step awaited = entry.step - distance;
    if (awaited >= next_step_ || ends_[awaited] == kNever) {
      state.blocked_on = awaited;
      blocked_ |= bit_of(pipe);
      return;
    }
    Cycle ready = ends_[awaited] + (its_pipe == pipe ? 0 : control_.flag);
    if (handover) {  // The two overlap for as long as the shorter one works.
      ready -= std::min(block_.program.unhindered_work(awaited),
                        block_.program.unhindered_work(entry.step));
    }
    start.delay_to(ready, link(awaited, Moment::end, handover ? Cause::handover : Cause::wait));
  }
  state.start = start;
  if (pipe == Pipe::S && (entry.awaits || entry.signals) && !await_signals(entry, state.start)) {
    asleep_ = bit_of(pipe);
    return;
  }
  set_due(pipe, state.start.cycle);
}

[[gnu::noinline]] bool BlockTimer::await_signals(const Entry& entry, Timed& start) {
  const bool is_barrier = entry.pattern->record.op == Op::block_barrier;
  if (is_barrier && std::exchange(arrived_at_, entry.step) != entry.step)
    raise_signals(entry, start);
  for (const SignalUse& use : awaits_.subspan(entry.first_await)) {
    if (use.step != entry.step) break;
    std::optional<Timed> raised = context_.outside.await(use.signal);
    if (!raised) return false;
    raised->after.cause = Cause::signal;
    start.delay_to(raised->cycle + (is_barrier ? control_.block_barrier : control_.cross_core_flag),
                   raised->after);
  }
  return true;
}

[[gnu::noinline]] void BlockTimer::raise_signals(const Entry& entry, const Timed& when) {
  for (const SignalUse& use : signals_.subspan(entry.first_signal)) {
    if (use.step != entry.step) break;
    context_.outside.raise(use.signal, when);
    unresolved_ |= std::exchange(asleep_, 0);  // This core may be among those that wait for it.
  }
}

void BlockTimer::run_front(Pipe pipe) {
  PipeState& state = pipes_[pipe];
  Entry& entry = state.front();
  const Record& record = entry.pattern->record;
  const Cycle start = entry.started = state.start.cycle;
  ++state.started;

  if (record.is_transfer) {
    state.transfer.emplace(block_.program.shape_of(record), steps_.addresses()[entry.transfer],
                           start, record.latency, context_.figures);
    return;
  }
  Cycle work = record.amount;
  Cycle contended = 0;
  if (pipe == Pipe::MTE1 && start < l1_written_until_) {
    contended = std::lrint(static_cast<double>(work) * context_.figures.transfer.l1_conflict);
    l1_write_delay_ += contended;
    work += contended;
  }
  retire(pipe, start + work, start + work + record.latency, contended);
}

[[gnu::noinline, gnu::flatten]] void BlockTimer::send_chunk(Pipe pipe) {
  PipeState& state = pipes_[pipe];
  TransferEngine& engine = *state.transfer;
  Chunk chunk = engine.next_chunk(block_.core);
  context_.outside.transport(chunk);
  engine.account(chunk, engine.into_l1() ? std::exchange(l1_write_delay_, 0) : 0);
  if (engine.into_l1()) l1_written_until_ = engine.landed_at();
  set_due(pipe, engine.free_at());
  if (engine.done()) retire(pipe, engine.free_at(), engine.landed_at(), engine.contended());
}

/// Ends the front step of a pipe. The pipe can start its next step at `free`, and this step's
/// result is there at `landed`; so the steps of one pipe overlap by their latency.
void BlockTimer::retire(Pipe pipe, Cycle free, Cycle landed, Cycle contended) {
  PipeState& state = pipes_[pipe];
  const Entry& entry = state.front();
  const Step step = entry.step;
  const Record& record = entry.pattern->record;
  // The pipe stood idle from the end of its earlier work until this step started.
  const Cycle idle_from = pipe == Pipe::S ? entry.issue.cycle : state.drained.cycle;
  const Cycle stall = std::max<Cycle>(0, state.start.cycle - idle_from);
  // A pipe finishes its steps in order, so a quick step ends with the slow one before it.
  Timed end{landed, link(step, Moment::start, Cause::work)};
  end.delay_to(state.drained.cycle, state.drained.after);
  // Only the time that no earlier step has counted is added to the busy time.
  const Cycle busy = end.cycle - idle_from - stall;
  contended = std::min(contended, busy);
  const Cycle conflicts = record.bank_conflicts();

  CoreTally& tally = context_.tally;
  tally.pipes[pipe].busy += busy;
  tally.pipes[pipe].contended += contended;
  tally.bank_conflicts += conflicts;
  if (state.transfer) add_to(tally.memory, state.transfer->traffic());
  if (stall > 0) count_stall(pipe, entry, idle_from);
  if (context_.observer) {
    context_.observer({number_, step, block_.block, block_.core, record.site, record.op, pipe,
                       entry.issue, state.start, end, busy, stall, conflicts, contended,
                       state.transfer ? state.transfer->traffic() : MemoryTraffic{}, entry.issuing,
                       state.transfer ? &state.transfer->transfer() : nullptr});
  }

  // Release what waits for this step: other pipes, other cores, and the scalar unit.
  ends_[step] = end.cycle;
  --unfinished_;
  end_.delay_to(end.cycle, link(step, Moment::end, Cause::block_start));
  for (unsigned rest = blocked_; rest != 0; rest &= rest - 1) {
    const Pipe other = kPipes[std::countr_zero(rest)];
    if (pipes_[other].blocked_on != step) continue;
    blocked_ &= ~bit_of(other);
    unresolved_ |= bit_of(other);
  }
  if (entry.signals && record.op != Op::block_barrier) {
    raise_signals(entry, {end.cycle, link(step, Moment::end, Cause::signal)});
  }
  if (pipe == Pipe::S) scalar_ = {end.cycle, link(step, Moment::end, Cause::issue)};

  if (landed > state.start.cycle) state.transferring = record.is_transfer;
  state.drained = {end.cycle, link(step, Moment::end, Cause::pipe)};
  state.free = {free, link(step, Moment::start, Cause::pipe)};
  // A flag after a transfer lets the pipe run empty, so the next transfer pays its latency again.
  if (state.transferring && steps_.is_flagged(step) && context_.figures.transfer.flags_drain) {
    state.free = {end.cycle, link(step, Moment::end, Cause::drain)};
  }
  set_due(pipe, kNever);
  state.transfer.reset();
  if (++state.retired < state.issued) unresolved_ |= bit_of(pipe);
}

void BlockTimer::count_stall(Pipe pipe, const Entry& entry, Cycle idle_from) {
  const auto& [start, after] = pipes_[pipe].start;
  PerStall<Cycle>& stalls = context_.tally.pipes[pipe].stalls;
  if (after.cause == Cause::issue) {  // Blame what kept the scalar unit.
    const Cycle held = std::max<Cycle>(0, entry.hold.until - idle_from);
    stalls[entry.hold.why] += held;
    stalls[Stall::issue] += start - idle_from - held;
    return;
  }
  const Stall why = after.cause == Cause::signal
                        ? Stall::other_cores
                        : waiting_for(block_.program.record(after.step).pipe);
  stalls[why] += start - idle_from;
  if (pipe == Pipe::S) hold_ = {why, start};
}

}  // namespace tiksim::timing
