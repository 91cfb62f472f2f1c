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

void Advisor::begin_launch(const timing::Launch& launch, SiteId site) {
  while (gm_starts_.size() < machine_.gm.size()) {
    gm_starts_.push_back(machine_.gm[gm_starts_.size()].elements().start);
  }
  profile_.emplace(launch, programs_, clues_, gm_starts_);
  programs_ += launch.programs.size();
  unit_ = launch.unit;
  site_ = site;
}

void Advisor::end_launch() {
  if (profile_->cores.empty()) return;
  for (SiteId site = 0; const LineProfile& line : profile_->lines) {
    busy_ += line.busy;
    if (clues_.library_calls.contains(site++)) library_busy_ += line.busy;
  }
  for (Advice& advice : apply_rules({machine_, *profile_, clues_, unit_, site_})) {
    const auto [entry, is_new] = advice_.try_emplace({advice.topic, site_}, advice);
    if (!is_new) entry->second.cycles += advice.cycles;
  }
}

std::vector<Advice> Advisor::finish(Cycle total_cycles) {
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
