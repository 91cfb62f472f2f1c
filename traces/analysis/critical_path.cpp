#include "analysis/critical_path.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tiksim/error.hpp"

namespace tiksim::trace {
namespace {

constexpr int kMaxFlagsBetween = 16;

/// Collects steps from the end of the run back to its start.
class BackwardPath {
 public:
  explicit BackwardPath(Index cycles) : reached_(cycles) {}

  /// Under the unit flag a step starts before the one that it waits for ends, so `cycle` may be
  /// later than what has been reached.
  void back_to(Index cycle, PathStep step) {
    if (cycle >= reached_) return;
    step.begin = cycle;
    step.end = std::exchange(reached_, cycle);
    const auto key = [](const PathStep& each) {
      return std::tuple(each.instruction, each.cause, each.pipe);
    };
    if (!steps_.empty() && key(steps_.back()) == key(step)) {
      steps_.back().begin = cycle;
    } else {
      steps_.push_back(step);
    }
  }

  void back_to(Index cycle, Cause cause, const Instruction& by, Pipe pipe) {
    back_to(cycle, {0, 0, cause, by.row.id, by.form, by.block, pipe});
  }

  std::vector<PathStep> finish() {
    back_to(0, {});
    std::ranges::reverse(steps_);
    return std::move(steps_);
  }

 private:
  Index reached_;
  std::vector<PathStep> steps_;
};

}  // namespace

std::vector<PathStep> critical_path(const Trace& trace) {
  trace.require_timing();
  if (!trace.limits().empty()) {
    throw RequestError(fmt::format(
        "the critical path needs the whole run, and this trace has only {}. Record it without "
        "--trace-cores and --trace-window",
        trace.limits()));
  }
  BackwardPath path(trace.cycles());
  if (trace.instructions() == 0) return path.finish();
  const auto fetch = [&](Index id) {
    const std::optional<Instruction> found = trace.find(id);
    if (!found) trace.damaged(fmt::format("instruction {} is missing", id));
    return *found;
  };

  Instruction later = fetch(trace.last_instruction());
  Moment moment = Moment::end;
  Cause cause = Cause::block_start;
  path.back_to(later.row.end, {});
  for (Index moments_left = 3 * trace.instructions(); moments_left > 0; --moments_left) {
    const Link link = later.link(moment);
    if (moment == Moment::issue) {
      path.back_to(later.row.issue - later.row.issuing,
                   link.cause == Cause::queue_full ? Cause::queue_full : Cause::issue, later,
                   Pipe::S);
    }
    if (link.cause == Cause::task_start) return path.finish();

    const Instruction earlier = link.instruction == later.row.id ? later : fetch(link.instruction);
    if (link.cause != Cause::work && moment != Moment::end) cause = link.cause;
    if (link.cause == Cause::block_start) {
      path.back_to(earlier.cycle(link.moment), {});
    } else {  // What passes after an end, such as a flag's way, is the waiter's.
      const bool is_work = link.moment == Moment::start && link.cause != Cause::signal;
      const Instruction& owner = is_work ? earlier : later;
      path.back_to(earlier.cycle(link.moment), cause, owner, owner.form->pipe);
    }
    later = earlier;
    moment = link.moment;
  }
  trace.damaged("its instructions wait for each other in a circle");
}

std::string_view path_name_of(Cause cause) {
  if (cause == Cause::task_start) return "launch";
  return cause == Cause::block_start ? "block_end" : name_of(cause);
}

std::string_view meaning_of(Cause cause) {
  switch (cause) {
    case Cause::task_start:
      return "starting the task or a block";
    case Cause::block_start:
      return "the last work of a block";
    case Cause::issue:
      return "the scalar unit works in order";
    case Cause::queue_full:
      return "a pipe's queue has no room";
    case Cause::drain:
      return "a barrier, mask or flag waits for the pipe to empty";
    case Cause::wait:
      return "another instruction needs its result or its buffer";
    case Cause::handover:
      return "L0C passes between the cube and FIX";
    case Cause::signal:
      return "another core waits for it";
    default:
      return "the next instruction needs the same pipe";
  }
}

std::optional<Instruction> producer_for(const Trace& trace, const Instruction& waiter) {
  Link link = waiter.link(Moment::start);
  if (!link.is_dependence()) return std::nullopt;
  for (int hop = 0; hop < kMaxFlagsBetween && link.cause != Cause::task_start; ++hop) {
    std::optional<Instruction> earlier = trace.find(link.instruction);
    if (!earlier || earlier->row.busy > 0) return earlier;
    link = earlier->link(link.moment);
  }
  return std::nullopt;
}

}  // namespace tiksim::trace
