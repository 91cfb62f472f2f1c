#include "advice/advisor.hpp"

#include <algorithm>

namespace tiksim {

std::string_view name_of(Advice::Topic topic) {
  constexpr EnumArray<Advice::Topic, std::string_view, 13> kNames{
      {"idle_cores", "imbalance", "buffering", "barriers", "bank_conflicts", "short_bursts",
       "refetch", "cube_padding", "cross_core_waits", "scalar_waits", "scalar_bound", "l2_fit",
       "row_pitch"}};
  return kNames[topic];
}

namespace advice {
namespace {

constexpr double kLeastShare = 0.03;
constexpr Cycle kLeastCycles = 500;
/// Of the launches from one line. Later ones are taken to be like one of these.
constexpr Index kLaunchesReplayed = 8;

}  // namespace

void Advisor::begin_launch(const timing::Launch& launch, SiteId site, const L2Cache& l2,
                           bool is_cold) {
  while (gm_starts_.size() < machine_.gm.size()) {
    gm_starts_.push_back(machine_.gm[gm_starts_.size()].elements().start);
  }
  profile_.emplace(launch, programs_, tally_.clues, gm_starts_);
  programs_ += launch.programs.size();
  launch_ = &launch;
  site_ = site;
  const bool can_be_mended = !remedies_ || !remedies_->empty();
  if (can_be_mended && launches_[site]++ < kLaunchesReplayed) start_ = {l2, is_cold};
}

void Advisor::end_launch(Cycle cycles) {
  profile_->close();
  for (SiteId site = 0; const LineProfile& line : profile_->lines) {
    busy_ += line.busy;
    if (tally_.clues.library_calls.contains(site++)) library_busy_ += line.busy;
  }

  // A launch that took about as long as an earlier one from its line gets that one's advice.
  std::vector<Examined>& earlier = examined_[site_];
  auto alike = std::ranges::find_if(
      earlier, [&](const Examined& each) { return std::abs(each.cycles - cycles) < cycles / 4; });
  if (alike == earlier.end() && start_ && !profile_->cores.empty())
    alike = earlier.insert(alike, {cycles, examine(cycles)});
  start_.reset();
  if (alike == earlier.end()) return;
  for (Advice advice : alike->advice) {
    const double scale = static_cast<double>(cycles) / static_cast<double>(alike->cycles);
    advice.cycles = static_cast<Index>(static_cast<double>(advice.cycles) * scale);
    const auto [entry, is_new] = advice_.try_emplace({advice.topic, site_}, advice);
    if (!is_new) entry->second.cycles += advice.cycles;
  }
}

std::string Advisor::busiest_pipe() const {
  const auto [kind, pipe] = profile_->busiest();
  return (kind == CoreKind::unified ? "" : std::string(name_of(kind)) + ' ') +
         std::string(name_of(pipe));
}

std::vector<Advice> Advisor::examine(Cycle cycles) const {
  Inquiry inquiry(
      {machine_, tally_, remedies_, *profile_, *launch_, site_, *start_, follows_warm_up_, cycles});
  examine_spread(inquiry);
  examine_waits(inquiry);
  examine_arithmetic(inquiry);
  examine_transfers(inquiry);
  return inquiry.advice();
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
