#pragma once

#include "exec/machine.hpp"
#include "tiksim/run_options.hpp"
#include "timing/observer.hpp"

namespace tiksim {

/// Follows a whole run. Each instruction is executed before it is timed.
class Recorder : public exec::Observer {
 public:
  /// Both arguments last until `finish` has returned.
  virtual void begin(const exec::Machine& machine, const RunOptions& options) = 0;
  /// Before the steps of each launch are timed. The launch lasts until `finish` has returned.
  virtual void begin_timing(const timing::Launch& /*launch*/) {}
  virtual void timed(const timing::StepTiming& /*step*/) {}
  virtual void finish(Report& report) = 0;
};

}  // namespace tiksim
