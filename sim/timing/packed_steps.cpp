#include "timing/packed_steps.hpp"

#include <array>
#include <bit>

namespace tiksim::timing {
namespace {

static_assert(sizeof(Record) == 16 && sizeof(Wait) == 8);

auto words_of(const Record& record) { return std::bit_cast<std::array<std::uint64_t, 2>>(record); }

}  // namespace

inline std::uint32_t PackedSteps::number_of(const Pattern& pattern) {
  const auto words = words_of(pattern.record);
  const auto is_it = [&](std::uint32_t candidate) {
    const Pattern& known = patterns_[candidate];
    const auto its = words_of(known.record);
    return its[0] == words[0] && its[1] == words[1] && known.delay == pattern.delay &&
           std::ranges::equal(waits_of(known), waits_of(pattern));
  };
  // In a loop, the same pattern comes next as last time.
  const std::uint32_t previous = steps_.empty() ? 0 : steps_.back() >> 1U;
  std::uint32_t number = steps_.empty() ? 0 : patterns_[previous].next;
  if (steps_.empty() || !is_it(number)) {
    std::uint64_t hash = hash_with(hash_with(words[0], words[1]), pattern.delay);
    for (const Awaited& wait : waits_of(pattern)) hash = hash_with(hash, wait.distance);
    const auto [found, is_new] = index_.enter(hash, is_it);
    if (is_new) patterns_.push_back(pattern);
    number = patterns_[previous].next = found;
    if (is_new) return number;
  }
  awaited_.erase(awaited_.begin() + pattern.first_wait, awaited_.end());
  return number;
}

[[gnu::flatten]] void PackedSteps::append(const Listing& more) {
  const Step first = size();
  auto wait = more.waits.begin();
  auto delay = more.delays.begin();
  for (Step step = first; const Record& record : more.records) {
    Pattern added{.record = record, .first_wait = static_cast<std::uint32_t>(awaited_.size())};
    added.record.flagged = false;
    if (record.is_transfer) {
      addresses_.push_back(record.amount);
      added.record.amount = 0;
    }
    if (delay != more.delays.end() && delay->step == step) added.delay = delay++->cycles;
    for (; wait != more.waits.end() && wait->waiter == step; ++wait, ++added.waits) {
      const Step awaited = wait->awaited;
      const Record& its = awaited < first ? pattern(awaited).record : more.records[awaited - first];
      awaited_.push_back({static_cast<std::int32_t>(step - awaited), its.pipe, wait->handover});
      if (awaited < step) longest_wait_ = std::max(longest_wait_, step - awaited);
    }
    steps_.push_back(2 * number_of(added) + (record.flagged ? 1 : 0));
    ++step;
  }
}

void PackedSteps::close() {
  index_ = {};
  steps_.shrink_to_fit();
  addresses_.shrink_to_fit();
  patterns_.shrink_to_fit();
  awaited_.shrink_to_fit();
}

Listing PackedSteps::unpack(Step end) const {
  Listing listing;
  listing.records.reserve(end);
  auto address = addresses_.begin();
  for (Step step = 0; step < end; ++step) {
    const Pattern& its = pattern(step);
    Record& record = listing.records.emplace_back(its.record);
    record.flagged = is_flagged(step);
    if (record.is_transfer) record.amount = *address++;
    if (its.delay > 0) listing.delays.push_back({step, its.delay});
    for (const Awaited& wait : waits_of(its))
      listing.waits.push_back({step, step - wait.distance, wait.handover});
  }
  return listing;
}

}  // namespace tiksim::timing
