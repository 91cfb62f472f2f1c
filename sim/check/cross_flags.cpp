#include "check/cross_flags.hpp"

#include <fmt/format.h>

#include "tiksim/text.hpp"

namespace tiksim::check {

std::uint64_t CrossFlags::set(const Meeting& meeting, const Ordering& ordering) {
  Channel& channel = channels_[meeting];
  const Index place = channel.sets[ordering.member()]++ - channel.complete;
  if (place == std::ssize(channel.open)) channel.open.push_back({next_signal_++});
  Round& round = channel.open[place];
  merge(round.knowledge, ordering.publish());
  round.last_set = ordering[ordering.current()].where;

  const std::uint64_t signal = round.signal;
  if (++round.arrived == meeting.setters) {
    for (const std::size_t receiver : meeting.receivers) deliver(round, receiver, meeting.id);
    channel.open.pop_front();
    ++channel.complete;
  }
  return signal;
}

void CrossFlags::check_ids(const isa::CrossCoreSet& set, const Ordering& ordering,
                           FindingLog& log) {
  const Where& where = ordering[ordering.current()].where;
  const auto require_idle = [&](Index id, const std::string& occasion) {
    const Counter& counter = counters_[{ordering.member(), id}];
    if (counter.unanswered == 0) return;
    log.add(Kind::unsupported,
            fmt::format(
                "{} while this core has yet to wait for its set of cross-core flag {}. Both count "
                "on one counter, so either can release the other. Wait first, or use another id",
                occasion, id),
            {{where, "uses it again"}, {counter.own_set, "set it before"}});
  };
  if (set.is_barrier) {
    barrier_ = where;
    for (Index id = isa::kFirstBarrierFlag; id <= isa::kLastBarrierFlag; ++id) {
      require_idle(id,
                   fmt::format("{}, which takes ids {} to {}, comes", log.words()("block_barrier"),
                               isa::kFirstBarrierFlag, isa::kLastBarrierFlag));
    }
    return;
  }
  if (set.id >= isa::kFirstBarrierFlag && set.id <= isa::kLastBarrierFlag)
    set_of_barrier_id_.emplace(set.id, where);
  Counter& counter = counters_[{ordering.member(), set.id}];
  if (set.mode != counter.mode) require_idle(set.id, "a set in another mode comes");
  if (set.mode == CrossCore::cube_vector) return;  // Then it is the other side that waits.
  counter.mode = set.mode;
  counter.own_set = where;
  ++counter.unanswered;
}

void CrossFlags::deliver(const Round& round, std::size_t receiver, Index id) {
  Counter& counter = counters_[{receiver, id}];
  counter.tokens.push_back(round);

  // Only the waits that the setters know of are sure to have lowered the counter by now.
  const Step known =
      receiver < round.knowledge.size() ? round.knowledge[receiver].below[Clock::kIssue] : 0;
  const Index unsure = counter.waits.end() - std::ranges::lower_bound(counter.waits, known);
  const Index pending = std::ssize(counter.tokens) + unsure;
  if (pending > counter.most_pending) {
    counter.most_pending = pending;
    counter.most_pending_at = round.last_set;
  }
}

std::uint64_t CrossFlags::take(Index id, Ordering& ordering) {
  Counter& counter = counters_[{ordering.member(), id}];
  const std::uint64_t signal = counter.tokens.front().signal;
  ordering.learn(counter.tokens.front().knowledge);
  counter.tokens.pop_front();
  counter.unanswered = std::max<Index>(counter.unanswered - 1, 0);
  counter.waits.push_back(ordering.current());
  return signal;
}

std::string CrossFlags::describe_stuck(std::size_t member, Index id, const isa::Vocabulary& words) {
  if (id == isa::kMessageFlag)
    return "serves Matmul, and waits for its vector cores to ask or to leave";
  if (id > isa::kMessageFlag)
    return "waits for a result of Matmul that the cube core does not send";
  const Index done = std::ssize(counters_[{member, id}].waits);
  std::string text = id == kBarrier
                         ? fmt::format("waits at {} number {}", words("block_barrier"), done + 1)
                         : fmt::format("waits for cross-core flag {}, which has had {} and {}", id,
                                       counted(done, "set"), counted(done + 1, "wait"));
  for (const auto& [meeting, channel] : channels_) {
    if (meeting.id != id || channel.open.empty()) continue;
    if (std::ranges::find(meeting.receivers, member) == meeting.receivers.end()) continue;
    text += fmt::format("; only {} of {} cores {}", channel.open.front().arrived, meeting.setters,
                        id == kBarrier ? "have reached it" : "have made the next set");
  }
  return text;
}

void CrossFlags::report_misuse(FindingLog& log) const {
  if (barrier_ && set_of_barrier_id_) {
    const auto& [id, set] = *set_of_barrier_id_;
    log.warn(Kind::unsupported,
             fmt::format("cross-core flag {} is one of the ids {} to {}, which {} takes. A core "
                         "that runs ahead can mix the two up. Use a lower id",
                         id, isa::kFirstBarrierFlag, isa::kLastBarrierFlag,
                         log.words()("block_barrier")),
             {{set, "sets it"}, {*barrier_, "takes it too"}});
  }
  for (const auto& [key, counter] : counters_) {
    const Index id = key.second;
    if (id >= isa::kMessageFlag) continue;
    if (counter.most_pending > kMaxPending) {
      log.add(Kind::flag_overflow,
              fmt::format("cross-core flag {} can reach {} pending sets, and the limit is {}. Let "
                          "the setter wait for the receiver, or move to another id every {} sets",
                          id, counter.most_pending, kMaxPending, kMaxPending),
              {{counter.most_pending_at, "sets it"}});
    }
    if (counter.tokens.empty()) continue;
    const Index waits = std::ssize(counter.waits);
    log.add(
        Kind::flag_leak,
        fmt::format("cross-core flag {} is still set when the block ends, after {} and {}. It "
                    "would release a wait of the next kernel too early. Wait for every set",
                    id, counted(waits + std::ssize(counter.tokens), "set"), counted(waits, "wait")),
        {{counter.tokens.back().last_set, "last set"}});
  }
  for (const auto& [meeting, channel] : channels_) {
    if (channel.open.empty()) continue;
    const Round& round = channel.open.front();
    log.add(Kind::flag_leak,
            fmt::format("cross-core flag {} is left half set: it needs a set from each of {} "
                        "cores, and has had {}",
                        meeting.id, meeting.setters, round.arrived),
            {{round.last_set, "sets it"}});
  }
}

}  // namespace tiksim::check
