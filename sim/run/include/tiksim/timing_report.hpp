#pragma once

#include <vector>

#include "tiksim/isa/units.hpp"

namespace tiksim {

enum class L2Start : std::uint8_t { cold, warm };

struct PipeTime {
  double busy_us = 0;  ///< The mean over the cores in use that have this pipe.
};

struct CoreTime {
  CoreId core;
  Index finish_cycle = 0;
};

struct TimingReport {
  Index cycles = 0;  ///< The whole task, launch included.
  double time_us = 0;
  PerPipe<PipeTime> pipes;
  Pipe limiting_pipe = Pipe::S;
  std::vector<CoreTime> cores;  ///< Those in use.
};

}  // namespace tiksim
