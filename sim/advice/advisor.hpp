// Turns the profile of each launch into advice. A saving is an estimate: the cycles that the fault
// wastes, but no more than the launch could lose before another pipe, L2 or HBM limits it.
#pragma once

#include <optional>

#include "advice/profile.hpp"
#include "exec/machine.hpp"
#include "tiksim/advice.hpp"

namespace tiksim::advice {

class Advisor {
 public:
  Advisor(const exec::Machine& machine, const Clues& clues) : machine_(machine), clues_(clues) {}

  /// `launch` lasts until `end_launch`. `site` is its line.
  void begin_launch(const timing::Launch& launch, SiteId site);
  void see(const timing::StepTiming& step) { profile_->see(step); }
  void end_launch();
  /// Largest saving first. What would gain little of `total_cycles` is left out.
  std::vector<Advice> finish(Cycle total_cycles);

  /// Of the time that pipes were busy, the part for calls of the high-level library.
  double library_share() const {
    return library_busy_ == 0 ? 0 : static_cast<double>(library_busy_) / static_cast<double>(busy_);
  }

 private:
  const exec::Machine& machine_;
  const Clues& clues_;
  std::vector<Index> gm_starts_;

  std::uint32_t programs_ = 0;  // Of the launches so far.
  Unit unit_ = Unit::vector;
  SiteId site_ = 0;
  Cycle busy_ = 0;
  Cycle library_busy_ = 0;
  std::optional<Profile> profile_;
  std::map<std::pair<Advice::Topic, SiteId>, Advice> advice_;  // By the line of the launch.
};

}  // namespace tiksim::advice
