// The flags between the pipes of one core.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "check/finding_log.hpp"
#include "check/ordering.hpp"
#include "isa/instruction.hpp"

namespace tiksim::check {

/// The n-th wait on a flag takes its n-th set.
class Flags {
 public:
  /// The flags from one pipe to another that are set, with no wait issued for them yet.
  struct Pending {
    std::vector<Index> ids;
    std::optional<Index> covering;  ///< The earliest that was set after a given step.
  };

  /// In program order, held or not.
  void issue_set(const isa::Flag& flag, const Where& where, FindingLog& log);
  void issue_wait(const isa::Flag& flag) { ++states_[flag].waits; }

  /// When the pipe reaches the step.
  void set(const isa::Flag& flag, Step step) { states_[flag].fired.push_back(step); }
  bool is_set(const isa::Flag& flag) { return !states_[flag].fired.empty(); }
  /// The step that set it.
  Step take(const isa::Flag& flag);

  /// Adds the steps whose sets no wait has taken yet.
  void list_setters(std::vector<Step>& steps) const;
  Pending pending(Pipe from, Pipe to, Step after) const;

  /// A line for a deadlock, on a wait that is stuck. Adds the flag's last set to `mentions`.
  std::string describe_stuck(const isa::Flag& flag, std::vector<Mention>& mentions);
  void report_leaks(FindingLog& log) const;

 private:
  struct State {
    Index sets = 0;
    Index waits = 0;
    Index taken = 0;
    bool overflowed = false;
    Where last_set;
    std::deque<Step> fired;
  };

  std::map<isa::Flag, State> states_;
};

}  // namespace tiksim::check
