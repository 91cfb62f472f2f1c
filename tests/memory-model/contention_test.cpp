// The L2 and the banks of UB.
#include <gtest/gtest.h>

#include <algorithm>
#include <list>
#include <random>
#include <valarray>

#include "tiksim/memory/l2_cache.hpp"
#include "tiksim/memory/ub_banks.hpp"

namespace tiksim {
namespace {

using Kind = L2Cache::Kind;

TEST(L2Cache, FillsSectorBySector) {
  L2Cache cache(1 << 20);
  EXPECT_EQ(cache.access({0, 32}, Kind::read, false).hbm_read_bytes, 128);
  EXPECT_EQ(cache.access({96, 32}, Kind::read, false).hit_bytes, 32);
  EXPECT_EQ(cache.access({0, 512}, Kind::read, false).hbm_read_bytes, 384);
}

TEST(L2Cache, ARaggedRunThatMissesFetchesEveryLineItTouches) {
  L2Cache cache(1 << 20);
  EXPECT_EQ(cache.access({2, 2048}, Kind::read, false).hbm_read_bytes, 5 * 512);
  EXPECT_EQ(cache.access({2050, 2048}, Kind::read, false).hbm_read_bytes, 5 * 512);
  EXPECT_EQ(cache.access({2, 4096}, Kind::read, false).hbm_read_bytes, 0);
}

TEST(L2Cache, ABypassAllocatesNothingButSeesWhatIsThere) {
  L2Cache cache(1 << 20);
  EXPECT_EQ(cache.access({0, 512}, Kind::write, true).hbm_write_bytes, 512);
  EXPECT_EQ(cache.access({0, 512}, Kind::read, false).miss_bytes, 512);
  EXPECT_EQ(cache.access({0, 512}, Kind::read, true).hit_bytes, 512);
}

TEST(L2Cache, AnAtomicAddFetchesItsLineAndAWriteDoesNot) {
  L2Cache cache(1 << 20);
  EXPECT_EQ(cache.access({0, 512}, Kind::write, false).hbm_read_bytes, 0);
  EXPECT_EQ(cache.access({512, 512}, Kind::add, false).hbm_read_bytes, 512);
}

TEST(L2Cache, ALoopHitsOnlyIfItFits) {
  for (const Index mib : {7, 9}) {
    L2Cache cache(8 << 20);
    cache.access({0, mib << 20}, Kind::read, false);
    EXPECT_EQ(cache.access({0, mib << 20}, Kind::read, false).hit_bytes, mib == 7 ? 7 << 20 : 0);
  }
}

TEST(L2Cache, WithAgesThatDifferALoopLosesItsHitsGradually) {
  const auto hit_share = [](Index kib) {
    L2Cache cache(8 << 20, 1);
    for (int pass = 0; pass < 3; ++pass) cache.access({0, kib << 10}, Kind::read, false);
    return static_cast<double>(cache.access({0, kib << 10}, Kind::read, false).hit_bytes >> 10) /
           kib;
  };
  EXPECT_EQ(hit_share(8000), 1);
  EXPECT_GT(hit_share(8500), 0.5);
  EXPECT_LT(hit_share(10'000), hit_share(8500));
  EXPECT_EQ(hit_share(20'000), 0);
}

TEST(L2Cache, ALongStreamEvictsAllButWhatStaysInUse) {
  constexpr Index kMiB = 1 << 20;
  L2Cache cache(4 * kMiB);
  cache.access({0, 512}, Kind::read, false);
  for (Index mib = 1; mib < 200; ++mib) {
    ASSERT_EQ(cache.access({mib * kMiB, kMiB}, Kind::read, false).hit_bytes, 0) << mib;
    ASSERT_EQ(cache.access({0, 512}, Kind::read, false).hit_bytes, 512) << mib;
    ASSERT_EQ(cache.access({mib * kMiB, 512}, Kind::read, false).hit_bytes, 512) << mib;
  }
  EXPECT_EQ(cache.access({kMiB, 99 * kMiB}, Kind::read, false).hit_bytes, 0);
}

TEST(L2Cache, ASmallOneAgreesWithAListInOrderOfUse) {
  constexpr std::size_t kLines = 24;
  L2Cache cache(kLines * 512);
  std::list<std::pair<Index, bool>> lines;
  std::mt19937 random(1);
  for (int i = 0; i < 5000; ++i) {
    const Index line = random() % 40;
    const bool writes = random() % 3 == 0;
    const auto found = std::ranges::find(lines, line, &std::pair<Index, bool>::first);
    const bool hits = found != lines.end();
    lines.emplace_front(line, writes || (hits && found->second));
    if (hits) lines.erase(found);
    const bool writes_back = lines.size() > kLines && lines.back().second;
    if (lines.size() > kLines) lines.pop_back();

    const L2Cache::Traffic traffic =
        cache.access({line * 512, 512}, writes ? Kind::write : Kind::read, false);
    ASSERT_EQ(traffic.hbm_read_bytes, hits || writes ? 0 : 512) << i;
    ASSERT_EQ(traffic.hbm_write_bytes, writes_back ? 512 : 0) << i;
  }
}

Index cycles(const std::vector<BlockWalk>& walks, Index each = 1) {
  return UbBanks{}.cycles(walks, 10, each);
}

TEST(L2Cache, ALongAccessDoesWhatItsLinesDoOneByOne) {
  std::mt19937 random(11);
  const auto below = [&](Index end) { return static_cast<Index>(random() % end); };
  const auto sums = [](const L2Cache::Traffic& traffic) {
    return std::valarray{traffic.hit_requests, traffic.hit_bytes, traffic.hbm_read_bytes,
                         traffic.hbm_write_bytes};
  };
  L2Cache at_once(8 << 20, 1);
  L2Cache by_line(8 << 20, 1);
  for (int turn = 0; turn < 2000; ++turn) {
    const Index start = 512 * below(20'000);
    const Index bytes = 512 * (1 + below(100));
    const Kind kind = below(4) == 0 ? Kind::write : Kind::read;
    std::valarray difference = sums(at_once.access({start, bytes}, kind, false));
    for (Index at = start; at < start + bytes; at += 512)
      difference -= sums(by_line.access({at, 512}, kind, false));
    ASSERT_EQ(std::abs(difference).max(), 0) << "turn " << turn;
  }
}

TEST(UbBanks, AStrideFoldsBlocksOntoFewerGroups) {
  EXPECT_EQ(cycles({{.block_stride = 1}}), 10);
  EXPECT_EQ(cycles({{.block_stride = 8}}), 40);
  EXPECT_EQ(cycles({{.block_stride = 16, .writes = true}}), 80);
  EXPECT_EQ(cycles({{.block_stride = 17}}), 10);
  EXPECT_EQ(cycles({{.block_stride = 0}}), 10);
  EXPECT_EQ(cycles({{.block_stride = 16, .blocks = 0b101}}), 20);
}

TEST(UbBanks, AWriteClashesOnlyWithReadsOfItsOwnBank) {
  EXPECT_EQ(cycles({{.start = 0}, {.start = 0, .writes = true}}), 10);
  EXPECT_EQ(cycles({{.start = 0}, {.start = 520, .writes = true}}), 1 + 9 * 2);
  EXPECT_EQ(cycles({{.start = 0}, {.start = 2048 + 520, .writes = true}}), 10);
}

TEST(UbBanks, ASlowOperationHidesConflicts) {
  EXPECT_EQ(cycles({{.start = 0}, {.start = 16}}, 4), 40);
}

}  // namespace
}  // namespace tiksim
