#include "timing/block_timer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tiksim::timing {
namespace {

auto uses_by(Step step, const std::vector<SignalUse>& uses) {
  return std::ranges::equal_range(uses, step, {}, &SignalUse::step);
}

}  // namespace

BlockTimer::BlockTimer(const Context& context, const BlockProgram& block, std::uint32_t number,
                       const Timed& begin)
    : context_(context),
      control_(context.figures.control),
      block_(block),
      records_(block.program.records()),
      waits_(block.program.waits()),
      number_(number),
      ends_(records_.size(), kNever),
      end_(begin),
      scalar_(begin) {
  for (PipeState& pipe : pipes_.slots) pipe.free = pipe.drained = begin;
}

std::optional<Cycle> BlockTimer::advance(Cycle horizon) {
  while (!done()) {
    issue(false);
    Pipe next = Pipe::S;
    for (const Pipe pipe : kPipes) {
      const PipeState& state = pipes_[pipe];
      if (state.due == kNever && !state.queue.empty() &&
          (!state.blocked_on || ends_[*state.blocked_on] != kNever)) {
        resolve(pipe);
      }
      if (state.due < pipes_[next].due) next = pipe;
    }

    const PipeState& state = pipes_[next];
    if (state.due == kNever) {
      if (!pipes_[Pipe::S].queue.empty() || next_step_ == records_.size()) return std::nullopt;
      issue(true);  // A full queue waits for a flag that is set further on.
    } else if (!state.transfer) {
      run_front(next);
    } else if (state.due <= horizon) {
      send_chunk(next);
    } else {
      return state.due;
    }
  }
  return std::nullopt;
}

/// Issues until a queue is full, or a step has to finish on the scalar unit itself.
void BlockTimer::issue(bool overflow) {
  const auto depth = static_cast<std::size_t>(control_.queue_depth);
  PipeTally& scalar_tally = context_.tally.pipes[Pipe::S];
  for (; next_step_ < records_.size() && pipes_[Pipe::S].queue.empty(); ++next_step_) {
    const Record& record = records_[next_step_];
    PipeState& pipe = pipes_[record.pipe];
    if (pipe.issued >= pipe.started + depth) {
      if (!std::exchange(overflow, false)) return;
    } else if (pipe.issued >= depth) {
      const Slot& slot = pipe.slots[pipe.issued % depth];
      if (slot.freed > scalar_.cycle) {
        scalar_tally.stalls[Stall::queue_full] += slot.freed - scalar_.cycle;
        scalar_ = {slot.freed, link(slot.step, Moment::start, Cause::queue_full)};
        hold_ = {Stall::queue_full, slot.freed};
      }
    }
    const Cycle cycles = cycles_to_issue(record);
    scalar_tally.busy += cycles;
    scalar_.cycle += cycles;
    pipe.queue.push_back({next_step_, next_wait_, scalar_, hold_, cycles});
    ++pipe.issued;
    scalar_.after = link(next_step_, Moment::issue, Cause::issue);
    while (next_wait_ < waits_.size() && waits_[next_wait_].waiter == next_step_) ++next_wait_;
  }
}

Cycle BlockTimer::cycles_to_issue(const Record& record) {
  Cycle cycles = record.sets_mask ? control_.mask_issue : control_.issue;
  if (record.is_transfer && record.pipe != Pipe::S) cycles = control_.transfer_issue;
  const std::vector<Delay>& delays = block_.program.delays();
  if (next_delay_ < delays.size() && delays[next_delay_].step == next_step_)
    cycles += delays[next_delay_++].cycles;
  return cycles + record.inserted * control_.issue;
}

/// Finds when the pipe's front starts, if all that it waits for is known.
void BlockTimer::resolve(Pipe pipe) {
  PipeState& state = pipes_[pipe];
  const Entry& entry = state.queue.front();
  const Record& record = records_[entry.step];
  Timed start{entry.issue.cycle, link(entry.step, Moment::issue, Cause::issue)};
  start.delay_to(state.free.cycle, state.free.after);
  if (record.drains && state.started > 0) {
    Link after = state.drained.after;
    after.cause = Cause::drain;
    start.delay_to(
        state.drained.cycle + (record.sets_mask ? context_.figures.vector.mask_cycles : 0), after);
  }

  for (std::size_t i = entry.first_wait; i < waits_.size() && waits_[i].waiter == entry.step; ++i) {
    const Step awaited = waits_[i].awaited;
    if (ends_[awaited] == kNever) {
      state.blocked_on = awaited;
      return;
    }
    Cycle ready = ends_[awaited] + (records_[awaited].pipe == pipe ? 0 : control_.flag);
    if (waits_[i].handover) {  // The two overlap for as long as the shorter one works.
      ready -= std::min(block_.program.unhindered_work(awaited),
                        block_.program.unhindered_work(entry.step));
    }
    start.delay_to(ready,
                   link(awaited, Moment::end, waits_[i].handover ? Cause::handover : Cause::wait));
  }
  state.blocked_on.reset();
  if (pipe == Pipe::S && !await_signals(entry.step, start)) return;
  state.start = start;
  state.due = start.cycle;
}

bool BlockTimer::await_signals(Step step, Timed& start) {
  const bool is_barrier = records_[step].op == Op::block_barrier;
  if (is_barrier && std::exchange(arrived_at_, step) != step) raise_signals(step, start);
  for (const SignalUse& use : uses_by(step, block_.program.awaits())) {
    std::optional<Timed> raised = context_.outside.await(use.signal);
    if (!raised) return false;
    raised->after.cause = Cause::signal;
    start.delay_to(raised->cycle + (is_barrier ? control_.block_barrier : control_.cross_core_flag),
                   raised->after);
  }
  return true;
}

void BlockTimer::raise_signals(Step step, const Timed& when) {
  for (const SignalUse& use : uses_by(step, block_.program.signals()))
    context_.outside.raise(use.signal, when);
}

void BlockTimer::run_front(Pipe pipe) {
  PipeState& state = pipes_[pipe];
  const Step step = state.queue.front().step;
  const Record& record = records_[step];
  const Cycle start = state.start.cycle;
  const auto depth = static_cast<std::size_t>(control_.queue_depth);
  if (state.started < depth) state.slots.emplace_back();
  state.slots[state.started++ % depth] = {step, start};

  if (record.is_transfer) {
    state.transfer.emplace(block_.program.transfer_of(record), start, record.latency,
                           context_.figures);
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

void BlockTimer::send_chunk(Pipe pipe) {
  PipeState& state = pipes_[pipe];
  TransferEngine& engine = *state.transfer;
  Chunk chunk = engine.next_chunk(block_.core);
  context_.outside.transport(chunk);
  engine.account(chunk, engine.into_l1() ? std::exchange(l1_write_delay_, 0) : 0);
  if (engine.into_l1()) l1_written_until_ = engine.landed_at();
  state.due = engine.free_at();
  if (engine.done()) retire(pipe, engine.free_at(), engine.landed_at(), engine.contended());
}

/// Ends the front step of a pipe. The pipe can start its next step at `free`, and this step's
/// result is there at `landed`; so the steps of one pipe overlap by their latency.
void BlockTimer::retire(Pipe pipe, Cycle free, Cycle landed, Cycle contended) {
  PipeState& state = pipes_[pipe];
  const Entry& entry = state.queue.front();
  const Step step = entry.step;
  const Record& record = records_[step];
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
                       state.transfer ? state.transfer->traffic() : MemoryTraffic{},
                       entry.issuing});
  }

  // Release what waits for this step: other pipes, other cores, and the scalar unit.
  ends_[step] = end.cycle;
  ++finished_;
  end_.delay_to(end.cycle, link(step, Moment::end, Cause::block_start));
  if (record.op != Op::block_barrier && !block_.program.signals().empty()) {
    raise_signals(step, {end.cycle, link(step, Moment::end, Cause::signal)});
  }
  if (pipe == Pipe::S) scalar_ = {end.cycle, link(step, Moment::end, Cause::issue)};

  if (landed > state.start.cycle) state.transferring = record.is_transfer;
  state.drained = {end.cycle, link(step, Moment::end, Cause::pipe)};
  state.free = {free, link(step, Moment::start, Cause::pipe)};
  // A flag after a transfer lets the pipe run empty, so the next transfer pays its latency again.
  if (record.flagged && state.transferring && context_.figures.transfer.flags_drain) {
    state.free = {end.cycle, link(step, Moment::end, Cause::drain)};
  }
  state.due = kNever;
  state.transfer.reset();
  state.queue.pop_front();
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
  const Stall why =
      after.cause == Cause::signal ? Stall::other_cores : waiting_for(records_[after.step].pipe);
  stalls[why] += start - idle_from;
  if (pipe == Pipe::S) hold_ = {why, start};
}

}  // namespace tiksim::timing
