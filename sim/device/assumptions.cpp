#include "device/assumptions.hpp"

#include <algorithm>

#include "chip/figures.hpp"

namespace tiksim {
namespace {

constexpr double kWorthNaming = 0.05;
constexpr double kLimiting = 0.5;

}  // namespace

void weigh_assumptions(Report& report, const Chip& chip, Index queue_calls) {
  if (!report.timing || report.timing->cycles == 0) return;
  const TimingReport& timing = *report.timing;
  const ChipFigures& figures = *chip.figures;
  Index instructions = 0;
  for (const auto& [op, count] : report.instructions) instructions += count;
  const auto count_of = [&](Op op) {
    const auto found = report.instructions.find(op);
    return found != report.instructions.end() ? found->second : 0;
  };
  const auto on_mean_core = [&](Index cycles) {
    return static_cast<double>(cycles) / static_cast<double>(timing.cores.size());
  };

  // Each is what the figure would cost if nothing hid it, so it is an upper bound.
  const std::pair<const char*, double> costs[]{
      {"hbm.read_gb_per_s", timing.memory.hbm_read_bytes / figures.shared.hbm_read_rate},
      {"hbm.write_gb_per_s", timing.memory.hbm_write_bytes / figures.shared.hbm_write_rate},
      {"scalar.issue_cycles", on_mean_core(instructions * figures.control.issue)},
      {"calls.queue_cycles", on_mean_core(queue_calls * figures.calls.queue)},
      {"sync.flag_cycles", on_mean_core(count_of(Op::wait_flag) * figures.control.flag)},
      {"sync.cross_core_flag_cycles",
       on_mean_core(count_of(Op::cross_core_wait) * figures.control.cross_core_flag)}};
  for (const auto& [key, cycles] : costs) {
    const auto figure = std::ranges::find(figures.listed, key, &ChipFigure::key);
    const double share = std::min(1.0, cycles / static_cast<double>(timing.cycles));
    if (figure == figures.listed.end() || figure->basis != "assumed" || share < kWorthNaming)
      continue;
    report.assumptions.push_back({key, share});
    if (share >= kLimiting) report.calibrated = false;
  }
  std::ranges::sort(report.assumptions, std::greater{}, &Assumption::share);
}

}  // namespace tiksim
