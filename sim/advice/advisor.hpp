// Turns the profile of each launch into advice. A saving is an estimate: the cycles that the fault
// wastes, but no more than the launch could lose before another pipe, L2 or HBM limits it.
#pragma once

#include <memory>

#include "advice/profile.hpp"
#include "exec/machine.hpp"
#include "tiksim/advice.hpp"

namespace tiksim::advice {

class Advisor {
 public:
  /// `launch_sites` are the lines of the launches.
  Advisor(const exec::Machine& machine, const std::vector<timing::Launch>& launches,
          std::vector<SiteId> launch_sites, const Clues& clues);

  void see(const timing::StepTiming& step);
  /// Largest saving first. What would gain little of `total_cycles` is left out.
  std::vector<Advice> finish(Cycle total_cycles);

 private:
  void close_launch();

  const exec::Machine& machine_;
  const std::vector<timing::Launch>& launches_;
  std::vector<SiteId> launch_sites_;
  const Clues& clues_;
  std::vector<Index> gm_starts_;

  std::size_t next_launch_ = 0;
  std::uint32_t next_launch_program_ = 0;
  std::unique_ptr<Profile> profile_;
  std::map<std::pair<Advice::Topic, SiteId>, Advice> advice_;  // By the line of the launch.
};

}  // namespace tiksim::advice
