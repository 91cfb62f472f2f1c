// Flags and barriers between the cores of a group.
#pragma once

#include <deque>
#include <map>

#include "check/finding_log.hpp"
#include "check/ordering.hpp"
#include "isa/instruction.hpp"

namespace tiksim::check {

class CrossFlags {
 public:
  /// The counter behind `block_barrier`, beyond those that kernels can name.
  static constexpr Index kBarrier = isa::kCrossCoreFlags;
  static constexpr Index kMaxPending = 15;

  /// Who meets: when each of `setters` cores has set once, every receiver's counter rises by one.
  struct Meeting {
    Index id;
    Index setters;
    std::vector<std::size_t> receivers;
    std::size_t sender = 0;  ///< Tells apart cores that each set one counter alone.

    auto operator<=>(const Meeting&) const = default;
  };

  /// Meetings are numbered from `first_signal`.
  explicit CrossFlags(std::uint64_t first_signal) : next_signal_(first_signal) {}

  /// For the current step of `ordering`. Gives the number of the meeting that it is part of.
  std::uint64_t set(const Meeting& meeting, const Ordering& ordering);
  bool is_set(std::size_t member, Index id) { return !counters_[{member, id}].tokens.empty(); }
  /// Orders the core after the setters, and gives their meeting's number.
  std::uint64_t take(Index id, Ordering& ordering);

  /// Before a set or a barrier: reports an id that is used again while it is still busy.
  void check_ids(const isa::CrossCoreSet& set, const Ordering& ordering, FindingLog& log);
  /// A number for a meeting that no flag makes.
  std::uint64_t new_signal() { return next_signal_++; }

  /// A line for a deadlock, on a member that waits for counter `id`.
  std::string describe_stuck(std::size_t member, Index id, const isa::Vocabulary& words);
  /// Counters that could pass their limit, and those left set.
  void report_misuse(FindingLog& log) const;

 private:
  struct Round {
    std::uint64_t signal;
    Index arrived = 0;
    Knowledge knowledge = {};
    Where last_set = {};
  };

  struct Channel {
    Index complete = 0;
    std::deque<Round> open;
    std::map<std::size_t, Index> sets;  ///< By member.
  };

  struct Counter {
    std::deque<Round> tokens;
    std::vector<Step> waits;
    Index most_pending = 0;
    Where most_pending_at;
    Index unanswered = 0;  ///< The member's own sets that it has yet to wait for.
    CrossCore mode = CrossCore::all;
    Where own_set;
  };

  void deliver(const Round& round, std::size_t receiver, Index id);

  std::uint64_t next_signal_;
  std::optional<Where> barrier_;
  std::optional<std::pair<Index, Where>> set_of_barrier_id_;
  std::map<Meeting, Channel> channels_;
  std::map<std::pair<std::size_t, Index>, Counter> counters_;  // By member and id.
};

}  // namespace tiksim::check
