#include "tiksim/memory/partition.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace tiksim {
namespace {

TEST(HashIndex, TellsApartItemsWithOneHash) {
  HashIndex index;
  std::vector<int> items;
  const auto enter = [&](int item) {
    const auto entry = index.enter(item % 3, [&](std::uint32_t at) { return items[at] == item; });
    if (entry.second) items.push_back(item);
    return entry;
  };
  for (unsigned i = 0; i < 100; ++i) EXPECT_EQ(enter(7 * i), std::pair(i, true));
  for (unsigned i = 0; i < 100; ++i) EXPECT_EQ(enter(7 * i), std::pair(i, false));
}

TEST(Partition, TheEvenLanesAreOnePart) {
  Partition<int> partition;
  auto& whole = partition.region(Buffer::UB, {0, 1024});
  auto& even = partition.region(Buffer::UB, {0, 2, 256, 4});
  EXPECT_EQ(partition.parts_of(even).size(), 1);
  EXPECT_EQ(partition.parts_of(whole).size(), 2);
  EXPECT_EQ(&partition.region(Buffer::UB, {0, 1024}), &whole);
  EXPECT_NE(&partition.region(Buffer::L1, {0, 1024}), &whole);
}

TEST(Partition, AgreesWithACellForEachByte) {
  constexpr Index kBytes = 1024;
  std::mt19937 random(5);
  const auto below = [&](Index end) { return static_cast<Index>(random() % end); };
  Partition<int> partition;
  std::vector<int> plain(kBytes);

  for (int turn = 1; turn <= 2000; ++turn) {
    // Strides below the length of a run make the runs overlap.
    const Span span =
        Span{8 * below(64), 8 + 8 * below(8), 1 + below(4), 8 * below(16)}.coalesced();
    std::set<int> expected;
    span.for_each_run([&](ByteRange run) {
      expected.insert(plain.begin() + run.begin, plain.begin() + run.end);
    });
    std::set<int> seen;
    for (const std::uint32_t part : partition.parts_of(partition.region(Buffer::UB, span)))
      seen.insert(std::exchange(partition.cells()[part], turn));
    ASSERT_EQ(seen, expected) << "turn " << turn;

    span.for_each_run([&](ByteRange run) { std::fill_n(&plain[run.begin], run.size(), turn); });
    if (turn % 300 == 0) partition.tidy(std::size_t{1} << 40);
  }
  EXPECT_GT(partition.epoch(), 1);
  partition.for_each_along(Buffer::UB, {0, kBytes}, [&](int cell, ByteRange bytes) {
    EXPECT_EQ(std::count(plain.begin() + bytes.begin, plain.begin() + bytes.end, cell),
              bytes.size());
  });
}

}  // namespace
}  // namespace tiksim
