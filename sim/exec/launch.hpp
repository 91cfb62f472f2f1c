// Runs the blocks of a launch, on one host thread or several, with the same result.
#pragma once

#include <functional>

#include "exec/machine.hpp"
#include "exec/tally.hpp"
#include "timing/program.hpp"

namespace tiksim::exec {

class CoreRun;

inline constexpr Index kMaxBlocks = 65535;

struct LaunchPlan {
  Index index;  ///< Among the kernel's launches.
  Unit unit;
  Index blocks;
  Index vectors_per_cube;  ///< In a mixed launch: 1 or 2.
  std::function<void(CoreRun&)> body;
  check::Where where;
  /// Called with the blocks that are done and the run's instructions, by one thread at a time.
  std::function<void(Index, Index)> on_progress;
};

/// Adds to `tally`, also when it throws `check::Stop`.
timing::Launch run_launch(Machine& machine, const LaunchPlan& plan, Tally& tally);

}  // namespace tiksim::exec
