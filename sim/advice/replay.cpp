#include "advice/replay.hpp"

#include <algorithm>
#include <map>

#include "timing/simulate.hpp"

namespace tiksim::advice {
namespace {

using timing::BlockProgram;
using timing::Cycle;
using timing::Launch;

// Effort is counted in steps, of which a transfer is one more for each 4 KiB.
constexpr Index kBytesOfAStep = 4096;
constexpr Index kEffortOfASample = 50'000;
constexpr Index kMostEffortToConfirm = 2'000'000;

/// The first part of each core's work.
Launch beginning_of(const Launch& launch, double share) {
  std::map<CoreId, double> steps_left;
  for (const BlockProgram& block : launch.programs)
    steps_left[block.core] += share * static_cast<double>(block.program.size());
  Launch sample{launch.unit, {}};
  for (const auto& [block, core, program] : launch.programs) {
    double& left = steps_left[core];
    if (left < 1) continue;
    const auto steps =
        static_cast<timing::Step>(std::min(left, static_cast<double>(program.size())));
    left -= steps;
    sample.programs.push_back({block, core, timing::Editor::part_of(program, 0, 0, steps)});
  }
  return sample;
}

}  // namespace

Replay::Replay(const Chip& chip, const Launch& launch, const StartingState& start, Cycle cycles)
    : chip_(chip),
      launch_(launch),
      start_(start),
      cycles_(cycles),
      least_(std::max<Cycle>(200, cycles / 33)) {
  for (const auto& [block, core, program] : launch.programs) {
    effort_ += program.size();
    for (timing::Step step = 0; step < program.size(); ++step) {
      if (const timing::Record& record = program.record(step); record.is_transfer)
        effort_ += program.shape_of(record).span.total_bytes() / kBytesOfAStep;
    }
  }
}

/// Most experiments gain nothing, and the beginning of a long launch shows that at little cost.
/// What L2 holds shows only in the whole.
Cycle Replay::saving(const Experiment& experiment) {
  if (effort_ > 2 * kEffortOfASample && !experiment.in_boundless_l2) {
    const Cycle scaled = saving_by_sample(experiment);
    if (scaled < least_) return 0;
    if (effort_ > kMostEffortToConfirm) return scaled;
  }
  const Cycle saved = cycles_ - time(launch_, experiment);
  // No order of tiles does quite as well as an L2 without bounds.
  return saved < (experiment.in_boundless_l2 ? cycles_ / 10 : least_) ? 0 : saved;
}

Cycle Replay::saving_by_sample(const Experiment& experiment) {
  const double share =
      std::max(static_cast<double>(kEffortOfASample) / static_cast<double>(effort_), 1.0 / 32);
  if (!sample_) {
    sample_ = beginning_of(launch_, share);
    sample_cycles_ = std::max<Cycle>(1, time(*sample_, {}));
  }
  const auto saved = static_cast<double>(sample_cycles_ - time(*sample_, experiment));
  return static_cast<Cycle>(saved * static_cast<double>(cycles_) /
                            static_cast<double>(sample_cycles_));
}

Cycle Replay::time(const Launch& launch, const Experiment& experiment) const {
  std::optional<Launch> edited;
  if (experiment.rearrange) edited = experiment.rearrange(launch);
  if (experiment.on_each_program) {
    if (!edited) edited = launch;
    for (BlockProgram& block : edited->programs) {
      timing::Editor editor(block.program);
      experiment.on_each_program(editor, block.core.kind);
    }
  }

  Chip chip = chip_;
  if (experiment.on_figures) {
    auto figures = std::make_shared<ChipFigures>(*chip.figures);
    experiment.on_figures(*figures);
    chip.figures = std::move(figures);
  }
  if (experiment.in_boundless_l2) chip.l2_bytes *= 1024;
  L2Cache l2 = experiment.in_boundless_l2 ? timing::empty_l2(chip) : start_.l2;

  timing::Timeline timeline(chip, l2, start_.is_cold);
  if (experiment.after_a_warm_up) timeline.run(edited ? *edited : launch);
  const Cycle begin = timeline.now();
  timeline.run(edited ? *edited : launch);
  return timeline.now() - begin;
}

}  // namespace tiksim::advice
