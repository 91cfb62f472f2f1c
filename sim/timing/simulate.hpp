#pragma once

#include <memory>

#include "tiksim/timing_report.hpp"
#include "timing/observer.hpp"
#include "timing/program.hpp"

namespace tiksim::timing {

L2Cache empty_l2(const Chip& chip);

/// Times launches one after another, from cycle 0. Callable from any thread.
class Timeline {
 public:
  /// `cache` keeps its lines from launch to launch, and may be warm from an earlier timeline.
  /// If `is_cold`, the first launch has to fetch its code from HBM.
  Timeline(const Chip& chip, L2Cache& cache, bool is_cold = false);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline();

  /// The blocks of a core run in order, each after the one before it has drained. The programs are
  /// free of deadlock.
  void run(const Launch& launch, const Observer& observer = {});
  /// When the last launch ended.
  Cycle now() const;
  TimingReport report() const;

 private:
  struct Model;

  std::unique_ptr<Model> model_;
};

}  // namespace tiksim::timing
