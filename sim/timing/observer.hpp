// Step-by-step results of the timing model, for traces and the critical path.
#pragma once

#include <functional>

#include "tiksim/timing_report.hpp"
#include "timing/program.hpp"

namespace tiksim::timing {

using Cycle = Index;

/// A step enters its pipe's queue, leaves it and begins, and has its result.
enum class Moment : std::uint8_t { issue, start, end };

enum class Cause : std::uint8_t {
  task_start,   ///< Nothing came before; the link's step means nothing.
  block_start,  ///< The core's previous block, or the previous launch, had to end.
  issue,        ///< The scalar unit works in order; or the step started as soon as it was issued.
  queue_full,   ///< The step that made room in the queue.
  pipe,         ///< The pipe works in order.
  drain,        ///< A barrier, a mask or a flag let the pipe run empty.
  wait,         ///< A flag, by hand or automatic.
  handover,     ///< The unit flag.
  signal,       ///< Another core.
  work,         ///< The step's own start.
};

/// The earlier moment that decided when a later one came. Followed back from the last end, links
/// give the critical path, with no cycle left out.
struct Link {
  Link() = default;
  Link(std::uint32_t in, Step of, Moment at, Cause why)
      : cause(why), moment(at), step(of), program(in) {}

  // One word in all, since the model copies several links for each step.
  Cause cause : 4 = Cause::task_start;
  Moment moment : 2 = Moment::end;
  std::uint64_t step : 29 = 0;
  std::uint64_t program : 29 = 0;  ///< Counted through all launches, in their order.
};

struct Timed {
  Cycle cycle = 0;
  Link after = {};

  /// Keeps the later of the two.
  void delay_to(Cycle other, const Link& link) {
    if (other > cycle) *this = {other, link};
  }
};

struct StepTiming {
  std::uint32_t program = 0;  ///< As in `Link`.
  Step step = 0;
  Index block = 0;
  CoreId core;
  SiteId site = 0;
  Op op = Op::data_move;
  Pipe pipe = Pipe::S;
  Timed issue, start, end;
  Cycle busy = 0;   ///< What it adds to its pipe's busy time; steps of one pipe overlap.
  Cycle stall = 0;  ///< How long its pipe stood idle before it, within the block.
  Cycle bank_conflicts = 0;
  Cycle contended = 0;
  MemoryTraffic memory;
  Cycle issuing = 0;                   ///< What its issue adds to the scalar unit's busy time.
  const Transfer* transfer = nullptr;  ///< Its GM side, if any; only while the observer runs.
};

/// Sees every step once; those of one pipe in order. Nothing is kept for it. It must not simulate.
using Observer = std::function<void(const StepTiming&)>;

}  // namespace tiksim::timing
