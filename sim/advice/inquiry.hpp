// What the rules know of one launch. Each rule looks in the profile for a likely cause of delay,
// replays the launch without it, and gives advice only if that saved time.
#pragma once

#include "advice/profile.hpp"
#include "advice/replay.hpp"
#include "exec/machine.hpp"
#include "exec/tally.hpp"
#include "tiksim/advice.hpp"

namespace tiksim::advice {

using Topic = Advice::Topic;
/// A kernel that lists any is given advice only where one of them applies.
using Remedies = std::optional<std::vector<Remedy>>;

/// Cycles of a mean core that some lines seem to waste, the worst first.
struct Waste {
  std::vector<std::pair<double, SiteId>> lines;

  void add(SiteId site, double cycles);
  double total() const;
  SiteId worst() const { return lines.front().second; }
  bool has(SiteId site) const;
};

/// Advice before it has been tried.
struct Proposal {
  Topic topic;
  std::string title;
  std::string evidence;  ///< Sentences, which may be none.
  std::string fix;       ///< For a kernel that lists no remedies.
  std::vector<Location> locations;
  Buffer buffer = Buffer::GM;  ///< The one on chip that it is about, if any.
};

struct Evidence {
  const exec::Machine& machine;
  const exec::Tally& tally;
  const Remedies& remedies;
  const Profile& profile;
  const timing::Launch& launch;
  SiteId site;  ///< The line of the launch.
  const StartingState& start;
  bool follows_warm_up;
  Cycle cycles;
};

class Inquiry : public Evidence {
 public:
  explicit Inquiry(const Evidence& evidence);

  const Chip& chip() const { return machine.chip; }
  const ChipFigures& figures() const { return *machine.chip.figures; }
  const isa::Vocabulary& words() const { return machine.sites.words(); }
  const Clues& clues() const { return tally.clues; }

  /// Whether a launch could gain enough from that many cycles, if it lost nothing else by the fix.
  bool matters(double wasted) const { return wasted >= static_cast<double>(replay_.least()); }
  /// Whether the launch could gain enough before its other pipes limit it.
  bool has_room_without(Lane lane) const;

  /// The lines for which `wasted(site, line)`, summed over all cores, is positive.
  Waste waste(const std::function<double(SiteId, const LineProfile&)>& wasted) const;
  Location at(SiteId line, std::string label) const;
  std::vector<Location> lines_of(const Waste& waste) const;

  /// Gives the advice if the experiment saves time, and more than the topic's advice so far.
  void test(Proposal proposal, const Experiment& experiment);
  const std::vector<Advice>& advice() const { return advice_; }

 private:
  Replay replay_;
  std::vector<Advice> advice_;
};

// The rules

void examine_spread(Inquiry& inquiry);
void examine_waits(Inquiry& inquiry);
void examine_arithmetic(Inquiry& inquiry);
/// Last, since it keeps quiet about small transfers behind any large fault.
void examine_transfers(Inquiry& inquiry);

}  // namespace tiksim::advice
