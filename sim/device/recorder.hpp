#pragma once

#include "exec/machine.hpp"
#include "tiksim/run_options.hpp"
#include "timing/observer.hpp"

namespace tiksim {

/// Follows a whole run: first every instruction's execution, then every instruction's timing.
class Recorder : public exec::Observer {
 public:
  /// Both arguments last until `finish` has returned.
  virtual void begin(const exec::Machine& machine, const RunOptions& options) = 0;
  /// Neither of these two is called where a finding stopped the run.
  virtual void begin_timing(const std::vector<timing::Launch>& /*launches*/) {}
  virtual void timed(const timing::StepTiming& /*step*/) {}
  virtual void finish(Report& report) = 0;
};

}  // namespace tiksim
