// Gathers the advice of a run from those of its launches.
#pragma once

#include <optional>

#include "advice/inquiry.hpp"

namespace tiksim::advice {

class Advisor {
 public:
  Advisor(const exec::Machine& machine, const exec::Tally& tally, bool follows_warm_up)
      : machine_(machine), tally_(tally), follows_warm_up_(follows_warm_up) {}

  void limit_to(std::vector<Remedy> remedies) { remedies_ = std::move(remedies); }

  /// `launch` lasts until `end_launch`. `site` is its line.
  void begin_launch(const timing::Launch& launch, SiteId site, const L2Cache& l2, bool is_cold);
  void see(const timing::StepTiming& step) { profile_->see(step); }
  void end_launch(Cycle cycles);
  /// Of the last launch, such as "cube MTE2".
  std::string busiest_pipe() const;
  /// Largest saving first. What would gain little of `total_cycles` is left out.
  std::vector<Advice> finish(Cycle total_cycles);

  /// Of the time that pipes were busy, the part for calls of the high-level library.
  double library_share() const {
    return library_busy_ == 0 ? 0 : static_cast<double>(library_busy_) / static_cast<double>(busy_);
  }

 private:
  struct Examined {
    Cycle cycles;
    std::vector<Advice> advice;
  };

  std::vector<Advice> examine(Cycle cycles) const;

  const exec::Machine& machine_;
  const exec::Tally& tally_;
  bool follows_warm_up_;
  Remedies remedies_;
  std::vector<Index> gm_starts_;

  std::uint32_t programs_ = 0;  // Of the launches so far.
  const timing::Launch* launch_ = nullptr;
  SiteId site_ = 0;
  std::optional<StartingState> start_;  // Empty where the launch will not be replayed.
  std::optional<Profile> profile_;
  Cycle busy_ = 0;
  Cycle library_busy_ = 0;
  std::map<SiteId, std::vector<Examined>> examined_;           // By the line of the launch.
  std::map<SiteId, Index> launches_;                           // The same.
  std::map<std::pair<Advice::Topic, SiteId>, Advice> advice_;  // The same.
};

}  // namespace tiksim::advice
