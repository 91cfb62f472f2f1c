// Cores can meet with no flag: one stores a mark in GM, and another polls until it sees it. The
// store and the reads are unordered on purpose, and the mark orders all that came before it.
#pragma once

#include <deque>
#include <set>
#include <vector>

#include "check/ordering.hpp"
#include "check/race.hpp"

namespace tiksim::check {

/// A few integers, which is all that a mark ever is.
bool may_be_mark(const isa::Access& access);

/// Tells a polling loop from one that works: it touches the same bytes in every turn, stores
/// nothing to GM, and looks at a value. As in Brent's method for cycles, one read of GM is kept as
/// an anchor and moved on ever more rarely, so that a loop of any shape costs no memory.
class PollDetector {
 public:
  /// The turns after which a loop counts as polling.
  static constexpr Index kTurns = 3;

  /// The number of equal turns that the instruction completes; 0 for any other instruction.
  Index see(const isa::Footprint& footprint, SiteId site);
  /// The tensors in GM that the loop reads.
  const std::set<const TensorInfo*>& polled() const { return polled_; }

 private:
  std::uint64_t anchor_ = 0;
  Index reads_since_ = 0;
  Index window_ = 1;
  std::uint64_t digest_ = 0;  // Of this turn's accesses.
  std::uint64_t last_digest_ = 0;
  bool looked_ = false;
  Index turns_ = 0;
  std::set<const TensorInfo*> polled_;
};

/// The marks of one group of cores.
class PolledMarks {
 public:
  struct Mark {
    std::size_t member;
    Step step;
    Knowledge knowledge;
  };

  /// The current step of `ordering` stores what may be a mark.
  void store(const Ordering& ordering);
  bool is_mark(std::size_t member, Step step) const { return find(member, step) != nullptr; }
  /// `reader` has copied a mark. It learns from it when its scalar unit next looks at a value.
  void fetch(std::size_t reader, std::size_t member, Step step);
  std::vector<Mark> take_fetched(std::size_t reader);

  /// Keeps a race between a possible mark and a read, until it is known whether anybody polls it.
  void suspect(const Race& race);
  void note_polled(const std::set<const TensorInfo*>& tensors) {
    polled_.insert(tensors.begin(), tensors.end());
  }
  /// Reports the suspects in tensors that nobody polled.
  void report_races(FindingLog& log) const;

 private:
  const Mark* find(std::size_t member, Step step) const;

  std::map<std::size_t, std::deque<Mark>> stored_;  // The latest few of each member.
  std::map<std::size_t, std::vector<Mark>> fetched_;
  std::map<std::tuple<SiteId, SiteId, int>, std::pair<Race, Index>>
      suspects_;  // With their counts.
  std::vector<const std::pair<Race, Index>*> in_order_;
  std::set<const TensorInfo*> polled_;
};

}  // namespace tiksim::check
