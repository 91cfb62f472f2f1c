#include "advice/advisor.hpp"

#include <algorithm>

#include "advice/rules.hpp"

namespace tiksim {

std::string_view name_of(Advice::Topic topic) {
  constexpr EnumArray<Advice::Topic, std::string_view, 8> kNames{
      {"idle_cores", "imbalance", "buffering", "barriers", "bank_conflicts", "short_bursts",
       "refetch", "cube_padding"}};
  return kNames[topic];
}

namespace advice {
namespace {

constexpr double kLeastShare = 0.1;
constexpr Cycle kLeastCycles = 500;

}  // namespace

Advisor::Advisor(const exec::Machine& machine, const std::vector<timing::Launch>& launches,
                 std::vector<SiteId> launch_sites, const Clues& clues)
    : machine_(machine),
      launches_(launches),
      launch_sites_(std::move(launch_sites)),
      clues_(clues) {
  for (const exec::GmTensor& tensor : machine.gm) gm_starts_.push_back(tensor.elements().start);
}

void Advisor::see(const timing::StepTiming& step) {
  while (step.program >= next_launch_program_) {
    close_launch();
    const timing::Launch& launch = launches_[next_launch_++];
    profile_ = std::make_unique<Profile>(launch, next_launch_program_, clues_, gm_starts_);
    next_launch_program_ += launch.programs.size();
  }
  profile_->see(step);
}

void Advisor::close_launch() {
  if (!profile_ || profile_->cores.empty()) return;
  const SiteId site = launch_sites_[next_launch_ - 1];
  for (Advice& advice :
       apply_rules({machine_, *profile_, clues_, launches_[next_launch_ - 1].unit, site})) {
    const auto [entry, is_new] = advice_.try_emplace({advice.topic, site}, advice);
    if (!is_new) entry->second.cycles += advice.cycles;
  }
}

std::vector<Advice> Advisor::finish(Cycle total_cycles) {
  close_launch();
  const Cycle least =
      std::max(kLeastCycles, static_cast<Cycle>(kLeastShare * static_cast<double>(total_cycles)));
  std::vector<Advice> ranked;
  for (auto& [key, advice] : advice_) {
    if (advice.cycles >= least) ranked.push_back(std::move(advice));
  }
  std::ranges::stable_sort(ranked, std::greater{}, &Advice::cycles);
  return ranked;
}

}  // namespace advice
}  // namespace tiksim
