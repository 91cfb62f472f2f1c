#include "check/flags.hpp"

#include <fmt/format.h>

#include "tiksim/text.hpp"

namespace tiksim::check {
namespace {

std::string flag_text(const isa::Flag& flag) {
  return fmt::format("flag ({}>{}, {})", name_of(flag.from), name_of(flag.to), flag.id);
}

}  // namespace

void Flags::issue_set(const isa::Flag& flag, const Where& where, FindingLog& log) {
  State& state = states_[flag];
  if (state.sets > state.waits) {
    state.overflowed = true;
    log.add(Kind::flag_overflow,
            fmt::format("{} is set twice with no wait between. It is one bit, so a set can be lost "
                        "and the core can hang. Wait first, or use another event id",
                        flag_text(flag)),
            {{where, "sets it again"}, {state.last_set, "set it before"}});
  }
  ++state.sets;
  state.last_set = where;
}

Step Flags::take(const isa::Flag& flag) {
  State& state = states_[flag];
  const Step step = state.fired.front();
  state.fired.pop_front();
  ++state.taken;
  return step;
}

void Flags::list_setters(std::vector<Step>& steps) const {
  for (const auto& [flag, state] : states_)
    steps.insert(steps.end(), state.fired.begin(), state.fired.end());
}

Flags::Pending Flags::pending(Pipe from, Pipe to, Step after) const {
  Pending pending;
  Step earliest = ~Step{0};
  for (const auto& [flag, state] : states_) {
    if (flag.from != from || flag.to != to || state.sets <= state.waits || state.fired.empty())
      continue;
    pending.ids.push_back(flag.id);
    if (const Step set = state.fired.back(); set > after && set < earliest) {
      earliest = set;
      pending.covering = flag.id;
    }
  }
  return pending;
}

std::string Flags::describe_stuck(const isa::Flag& flag, std::vector<Mention>& mentions) {
  const State& state = states_[flag];
  std::string text = fmt::format("{} waits for {} at wait {}; so far the program has {} and {}",
                                 name_of(flag.to), flag_text(flag), state.taken + 1,
                                 counted(state.sets, "set"), counted(state.waits, "wait"));
  if (state.sets > state.taken) {
    text += fmt::format(". The set that it needs is stuck on {}", name_of(flag.from));
  }
  if (state.sets > 0) mentions.push_back({state.last_set, "last set of " + flag_text(flag)});
  for (const auto& [other, its] : states_) {
    const bool swapped = other == isa::Flag{flag.to, flag.from, flag.id};
    const bool other_id = other.from == flag.from && other.to == flag.to;
    if (state.sets > 0 || its.waits > 0 || its.sets == 0 || !(swapped || other_id)) continue;
    text += fmt::format(
        ". Nothing waits for {}, which is set; a wait takes the same three arguments as its set",
        flag_text(other));
    mentions.push_back({its.last_set, "sets " + flag_text(other)});
    break;
  }
  return text;
}

void Flags::report_leaks(FindingLog& log) const {
  for (const auto& [flag, state] : states_) {
    if (state.sets <= state.waits || state.overflowed) continue;
    log.add(Kind::flag_leak,
            fmt::format("{} is still set when the block ends, after {} and {}. It would release a "
                        "wait of the next kernel too early. Wait for it before the end",
                        flag_text(flag), counted(state.sets, "set"), counted(state.waits, "wait")),
            {{state.last_set, "last set"}});
  }
}

}  // namespace tiksim::check
