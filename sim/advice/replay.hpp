// Times a launch again with one cause of delay removed. That is how every saving is measured.
#pragma once

#include <functional>
#include <optional>

#include "chip/figures.hpp"
#include "timing/editor.hpp"
#include "timing/observer.hpp"

namespace tiksim::advice {

/// What differs from the real launch. Any part may be left out.
struct Experiment {
  std::function<void(timing::Editor&, CoreKind)> on_each_program = {};
  std::function<timing::Launch(const timing::Launch&)> rearrange = {};
  std::function<void(ChipFigures&)> on_figures = {};
  bool in_boundless_l2 = false;
  bool after_a_warm_up = false;  ///< The launch is run twice, and the second run counts.
};

/// The chip as a launch found it.
struct StartingState {
  L2Cache l2;
  bool is_cold = false;
};

class Replay {
 public:
  /// `cycles` is what the real launch took. The references must outlive the replay.
  Replay(const Chip& chip, const timing::Launch& launch, const StartingState& start,
         timing::Cycle cycles);

  /// The cycles that the launch saves in the experiment; 0 if they are too few to speak of.
  timing::Cycle saving(const Experiment& experiment);
  /// Fewer cycles than this are not worth an experiment.
  timing::Cycle least() const { return least_; }

 private:
  timing::Cycle time(const timing::Launch& launch, const Experiment& experiment) const;
  timing::Cycle saving_by_sample(const Experiment& experiment);

  const Chip& chip_;
  const timing::Launch& launch_;
  const StartingState& start_;
  timing::Cycle cycles_;
  timing::Cycle least_;
  Index effort_ = 0;
  std::optional<timing::Launch> sample_;
  timing::Cycle sample_cycles_ = 0;
};

}  // namespace tiksim::advice
