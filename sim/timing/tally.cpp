#include "timing/tally.hpp"

#include <algorithm>

#include "isa/cores.hpp"

namespace tiksim {

std::string_view key_of(Stall stall) {
  constexpr PerStall<std::string_view> kKeys{{"s", "v", "m", "mte1", "mte2", "mte3", "fix", "issue",
                                              "queue_full", "other_cores", "launch", "finished"}};
  return kKeys[stall];
}

namespace timing {
namespace {

PipeTime mean_time(Pipe pipe, const std::map<CoreId, CoreTally>& cores, Cycle cycles,
                   double clock_mhz) {
  PipeTally sum;
  Index count = 0;
  for (const auto& [core, tally] : cores) {
    if (!isa::core_has(core.kind, pipe)) continue;
    ++count;
    const PipeTally& one = tally.pipes[pipe];
    sum.busy += one.busy;
    sum.contended += one.contended;
    sum.stalls[Stall::finished] += cycles - one.busy;
    for (const Stall stall : kStalls) {
      sum.stalls[stall] += one.stalls[stall];
      sum.stalls[Stall::finished] -= one.stalls[stall];
    }
  }
  if (count == 0) return {};
  const auto mean_us = [&](Cycle total) { return static_cast<double>(total) / count / clock_mhz; };
  PipeTime time{mean_us(sum.busy), mean_us(sum.contended)};
  for (const Stall stall : kStalls) time.stall_us[stall] = mean_us(sum.stalls[stall]);
  return time;
}

/// Cube and vector cores both have an MTE2, and a mean over both would hide that one kind's is
/// full.
Pipe busiest_pipe(const std::map<CoreKind, PerPipe<PipeTime>>& kinds) {
  return std::ranges::max(kPipes, {}, [&](Pipe pipe) {
    double most = 0;
    for (const auto& [kind, pipes] : kinds) most = std::max(most, pipes[pipe].busy_us);
    return most;
  });
}

}  // namespace

void add_to(MemoryTraffic& sum, const MemoryTraffic& more) {
  sum.read_bytes += more.read_bytes;
  sum.l2_hit_bytes += more.l2_hit_bytes;
  sum.hbm_read_bytes += more.hbm_read_bytes;
  sum.hbm_write_bytes += more.hbm_write_bytes;
}

TimingReport summarise(const std::map<CoreId, CoreTally>& cores, Cycle cycles, double clock_mhz) {
  TimingReport report;
  report.cycles = cycles;
  report.time_us = static_cast<double>(cycles) / clock_mhz;
  for (const Pipe pipe : kPipes) report.pipes[pipe] = mean_time(pipe, cores, cycles, clock_mhz);
  std::map<CoreKind, std::map<CoreId, CoreTally>> kinds;
  for (const auto& core : cores) kinds[core.first.kind].insert(core);
  for (const auto& [kind, alike] : kinds) {
    for (const Pipe pipe : kPipes)
      report.pipes_by_kind[kind][pipe] = mean_time(pipe, alike, cycles, clock_mhz);
  }
  report.limiting_pipe = busiest_pipe(report.pipes_by_kind);
  if (kinds.size() < 2) report.pipes_by_kind.clear();
  for (const auto& [core, tally] : cores) {
    report.cores.push_back({core, tally.finish});
    report.bank_conflict_cycles += tally.bank_conflicts;
    add_to(report.memory, tally.memory);
  }
  return report;
}

}  // namespace timing
}  // namespace tiksim
