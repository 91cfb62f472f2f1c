#include "timing/packed_steps.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace tiksim::timing {
namespace {

auto fields_of(const Listing& listing) {
  std::vector<std::array<std::uint64_t, 4>> fields;
  fields.reserve(listing.records.size() + listing.waits.size() + listing.delays.size());
  for (const Record& record : listing.records)
    fields.push_back({record.site, record.amount, record.is_transfer, record.flagged});
  for (const Wait& wait : listing.waits)
    fields.push_back({wait.waiter, wait.awaited, wait.handover});
  for (const Delay& delay : listing.delays) fields.push_back({delay.step, delay.cycles});
  return fields;
}

TEST(PackedSteps, GiveBackWhatWasAppendedInParts) {
  std::mt19937 random(3);
  const auto below = [&](Step end) { return static_cast<Step>(random() % end); };
  PackedSteps packed;
  Listing whole;
  Listing part;
  for (Step step = 0; step < 3000; ++step) {
    const bool moves = below(3) == 0;
    const Record record{.site = below(3),
                        .pipe = moves ? Pipe::MTE2 : Pipe::V,
                        .is_transfer = moves,
                        .flagged = below(2) == 0,
                        .amount = below(moves ? 1 << 30 : 2)};
    const bool waits = step > 4 && below(2) == 0;
    const Wait wait{step, waits ? step - 1 - below(4) : 0, below(4) == 0};
    const Delay delay{step, below(2)};
    for (Listing* listing : {&whole, &part}) {
      listing->records.push_back(record);
      if (waits) listing->waits.push_back(wait);
      if (delay.cycles > 0) listing->delays.push_back(delay);
    }
    if (step % 100 == 99) packed.append(std::exchange(part, {}));
  }
  packed.close();
  EXPECT_EQ(fields_of(packed.unpack()), fields_of(whole));
  EXPECT_EQ(packed.longest_wait(), 4);
}

TEST(PackedSteps, TurnsOfALoopShareTheirPatterns) {
  Listing loop;
  for (Step turn = 0; turn < 50; ++turn) {
    loop.records.push_back(
        Record{.pipe = Pipe::MTE2, .is_transfer = true, .amount = 512ULL * turn});
    loop.records.push_back(Record{.pipe = Pipe::V, .amount = 8});
    loop.waits.push_back({2 * turn + 1, 2 * turn});
  }
  PackedSteps packed;
  packed.append(loop);
  std::set<const PackedSteps::Pattern*> patterns;
  for (Step step = 0; step < packed.size(); ++step) patterns.insert(&packed.pattern(step));
  EXPECT_EQ(patterns.size(), 2);
  EXPECT_EQ(packed.addresses().back(), 49 * 512);
}

}  // namespace
}  // namespace tiksim::timing
