#include "advice/profile.hpp"

#include <algorithm>
#include <limits>

#include "timing/tally.hpp"

namespace tiksim::advice {
namespace {

using timing::Cause;

/// Data flows from lower stages to higher ones, so a flag the other way hands a buffer back.
constexpr PerPipe<int> kStage{
    {/*S*/ 0, /*V*/ 4, /*M*/ 3, /*MTE1*/ 2, /*MTE2*/ 1, /*MTE3*/ 5, /*FIX*/ 4}};

/// Lines of L2 that the runs touch. Their offsets repeat after 16 runs, if they are 32 B aligned.
Index requests_of(const Span& span) {
  constexpr Index kLine = L2Cache::kLineBytes;
  const Index sampled = span.stride % kLine == 0 ? 1 : std::min<Index>(span.count, 16);
  Index lines = 0;
  for (Index run = 0; run < sampled; ++run) {
    lines += ceil_div((span.start + run * span.stride) % kLine + span.bytes, kLine);
  }
  return lines * span.runs() / sampled;
}

}  // namespace

bool hands_back(const Clues& clues, const timing::Record& waiter, const timing::Record& awaited) {
  if (waiter.pipe == awaited.pipe) return false;
  return waiter.op == Op::wait_flag
             ? waiter.pipe != Pipe::S && kStage[waiter.pipe] < kStage[awaited.pipe]
             : clues.reuses.contains({SiteId{waiter.site}, SiteId{awaited.site}});
}

Profile::Profile(const timing::Launch& launch, std::uint32_t first_program, const Clues& clues,
                 std::span<const Index> gm_starts)
    : launch_(launch),
      first_program_(first_program),
      clues_(clues),
      gm_starts_(gm_starts),
      running_(launch.programs.size()) {}

void Profile::see(const timing::StepTiming& step) {
  const timing::Program& program = launch_.programs[step.program - first_program_].program;
  Running& block = running_[step.program - first_program_];
  if (block.core == nullptr) {
    block.core = &cores.try_emplace(step.core, CoreProfile{.begin = step.issue.cycle, .busy = {}})
                      .first->second;
    block.latest.resize(std::min<std::size_t>(program.size(), Running::kRemembered));
  }
  block.core->end = std::max(block.core->end, step.end.cycle);
  block.core->busy[step.pipe] += step.busy;
  block.core->busy[Pipe::S] += step.issuing;

  if (step.site >= lines.size()) lines.resize(step.site + 1);
  LineProfile& line = lines[step.site];
  line.kind = step.core.kind;
  ++line.count;
  line.busy += step.busy;
  line.scalar_busy += step.issuing + (step.pipe == Pipe::S ? step.busy : 0);
  if (step.op == Op::mmad) line.cube_busy += step.busy;
  line.bank_conflicts += step.bank_conflicts;
  if (step.transfer != nullptr) see_transfer(step, *step.transfer, line);
  if (step.pipe == Pipe::S && step.stall > 0) see_scalar_wait(step, program, line);

  const Blame blame = blame_for_start(step, program, block);
  if (blame.account != nullptr)
    (*blame.account)[step.core.kind][step.pipe] += std::min<Cycle>(step.stall, blame.most);
  const timing::Link& last = step.end.after;
  const bool ends_with_earlier = last.program == step.program && last.step != step.step;
  const Blame passed = ends_with_earlier ? block.of_pipe[step.pipe] : blame;
  block.of_pipe[step.pipe] =
      block.latest[step.step % Running::kRemembered] = {passed.account, passed.most, step.step};
  if (step.pipe == Pipe::S && step.stall > 0) block.of_scalar = blame;

  if (++block.steps_seen == program.size()) block = {};
}

inline Profile::Blame Profile::Running::blame_of(timing::Step step, Pipe pipe) const {
  if (of_pipe[pipe].step == step) return of_pipe[pipe];
  const Blame& blame = latest[step % kRemembered];
  return blame.step == step ? blame : Blame{};
}

inline Profile::Blame Profile::blame_for_start(const timing::StepTiming& step,
                                               const timing::Program& program,
                                               const Running& block) {
  constexpr Cycle kNoLimit = std::numeric_limits<std::uint32_t>::max();
  const timing::Link& after = step.start.after;
  const auto begin = [&](FalseWait false_wait, Cycle most) {
    return Blame{&false_waits[false_wait], static_cast<std::uint32_t>(std::min(most, kNoLimit))};
  };
  if (step.op == Op::pipe_barrier && step.pipe == Pipe::S && step.stall > 0)
    return begin({step.site, 0}, kNoLimit);
  if (after.cause == Cause::issue) return block.of_scalar;
  if (after.program != step.program || after.cause == Cause::signal) return {};

  const timing::Record& awaited = program.record(after.step);
  if (after.cause == Cause::wait && step.stall > 0 &&
      hands_back(clues_, program.record(step.step), awaited)) {
    return begin({step.site, awaited.site, step.pipe, awaited.pipe}, step.stall);
  }
  // A pipe that works on without a pause has caught up with whatever held it before.
  const bool catches_up = awaited.pipe == step.pipe && awaited.site == step.site;
  return catches_up ? Blame{} : block.blame_of(after.step, awaited.pipe);
}

void Profile::see_scalar_wait(const timing::StepTiming& step, const timing::Program& program,
                              LineProfile& line) {
  const timing::Link& after = step.start.after;
  if (step.op == Op::cross_core_wait) line.waited_for_cores += step.stall;
  if (step.op == Op::pipe_barrier) line.waited_at_barriers += step.stall;
  if (after.cause != Cause::wait || !waits_to_read(program.record(step.step))) return;
  ++line.waits_to_read;
  line.waited_to_read += step.stall;
  line.awaited_pipe = program.record(after.step).pipe;
}

void Profile::see_transfer(const timing::StepTiming& step, const timing::Transfer& transfer,
                           LineProfile& line) {
  const Span& span = transfer.span;
  if (line.transfers++ == 0) line.example = span;
  line.pipe = step.pipe;
  line.transferring += step.busy;
  line.bytes += span.total_bytes();
  line.requests += requests_of(span);
  line.runs += span.runs();
  line.unhindered += static_cast<double>(span.total_bytes()) / transfer.rate;
  timing::add_to(memory, step.memory);
  TensorUse& tensor = tensors[tensor_at(span.start)];
  tensor.moved += span.total_bytes();
  if (step.memory.hbm_read_bytes > 0 && transfer.kind == L2Cache::Kind::read)
    tensor.fetched[step.site] += step.memory.read_bytes - step.memory.l2_hit_bytes;
}

Index Profile::tensor_at(Index address) const {
  return std::ranges::upper_bound(gm_starts_, address) - gm_starts_.begin() - 1;
}

void Profile::close() {
  for (const auto& [id, core] : cores) ++counts_[id.kind];
  for (const auto& [id, core] : cores) {
    mean_span_ += static_cast<double>(core.end - core.begin) / static_cast<double>(cores.size());
    for (const Pipe pipe : kPipes) busy_[id.kind][pipe] += per_core(core.busy[pipe], id.kind);
  }
}

double Profile::per_core(Cycle total, CoreKind kind) const {
  return static_cast<double>(total) / static_cast<double>(std::max<Index>(1, counts_[kind]));
}

Lane Profile::busiest(CoreKind kind) const {
  return {kind, std::ranges::max(kPipes, {}, [&](Pipe pipe) { return busy_[kind][pipe]; })};
}

Lane Profile::busiest() const {
  return busiest(
      std::ranges::max(kCoreKinds, {}, [&](CoreKind kind) { return busy(busiest(kind)); }));
}

}  // namespace tiksim::advice
