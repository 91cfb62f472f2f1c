#include <gtest/gtest.h>

#include "tiksim/run.hpp"

namespace tiksim {
namespace {

constexpr Index kStreamedBytes = Index{256} * 4096 * 2;

/// Four cores read 2 MiB through an L2 of half that size.
MemoryTraffic streamed(std::map<std::string, ParamValue> params) {
  params.insert({{"rows", 256}, {"cols", 4096}, {"cores", 4}});
  const Report report =
      run(find_kernel("stream"), {.chip = load_chip("910b3", {{"l2.capacity_mib", "1"}}),
                                  .params = params,
                                  .timing_only = true})
          .report;
  EXPECT_TRUE(report.findings.empty());
  return report.timing.value().memory;
}

TEST(Stream, PassesHitOnlyWhereASliceFitsL2) {
  for (const char* to : {"ub", "l1"}) {
    const MemoryTraffic whole = streamed({{"to", to}, {"passes", 3}});
    EXPECT_EQ(whole.read_bytes, 3 * kStreamedBytes);
    EXPECT_EQ(whole.l2_hit_bytes, 0);
    const MemoryTraffic sliced = streamed({{"to", to}, {"passes", 3}, {"slices", 4}});
    EXPECT_EQ(sliced.read_bytes, 3 * kStreamedBytes);
    EXPECT_EQ(sliced.hbm_read_bytes, kStreamedBytes);
  }
}

TEST(Stream, CoresThatReadInTheSameOrderShareTheirFetches) {
  const MemoryTraffic same = streamed({{"sharing", "same"}});
  EXPECT_EQ(same.read_bytes, 4 * kStreamedBytes);
  EXPECT_EQ(same.hbm_read_bytes, kStreamedBytes);
  EXPECT_EQ(streamed({{"sharing", "rotated"}}).hbm_read_bytes, 4 * kStreamedBytes);
}

TEST(Stream, RaggedTilesAndSlabsReadEachByteOnce) {
  EXPECT_EQ(
      streamed({{"rows", 101}, {"cols", 333}, {"tile_rows", 7}, {"tile_cols", 50}, {"slices", 3}})
          .read_bytes,
      101 * 333 * 2);
}

}  // namespace
}  // namespace tiksim
