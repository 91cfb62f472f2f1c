#include <gmock/gmock.h>

#include "tiksim/report_format.hpp"
#include "tiksim/scenario.hpp"

namespace tiksim {
namespace {

TEST(Cases, GiveTheResultsOfTheOriginals) {
  Index count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("tests/cases")) {
    if (entry.path().extension() != ".toml") continue;
    const Scenario scenario = load_scenario(entry);
    const Report report = run(find_kernel(scenario.kernel), options_of(scenario)).report;
    EXPECT_TRUE(report.passed() && report.verified) << entry.path() << '\n' << to_text(report);
    ++count;
  }
  EXPECT_EQ(count, 12);
}

/// Multiples of 1/64 from a hash of their place, so that every sum is exact.
Array hashed(const Shape& shape, std::uint32_t seed) {
  Array array(DType::f16, shape);
  for (Index i = 0; i < array.size(); ++i) {
    std::uint32_t x = i + seed * 0x9E3779B9U;
    x = (x ^ x >> 16U) * 0x7FEB352DU;
    x = (x ^ x >> 15U) * 0x846CA68BU;
    array.set(i, ((x ^ x >> 16U) % 127 - 63.0) / 64);
  }
  return array;
}

TEST(Cases, DsdMatmulGivesTheBitsOfTheOriginal) {
  const RunOptions options{.params = {{"heads", Index{1}}, {"seq", Index{512}}, {"dim", Index{16}}},
                           .inputs = {{"w1", hashed({1, 1, 8, 4, 4, 16, 16}, 110)},
                                      {"w2", hashed({1, 1, 8, 8, 4, 16, 16}, 111)},
                                      {"v", hashed({32, 1, 16, 16}, 112)}},
                           .expect = {{"y", "tests/cases/attention/dsd_b1_h1_s512_d16.y.npy"}},
                           .verify = false,
                           .rtol = 0,
                           .atol = 0};
  EXPECT_EQ(run(find_kernel("dsd_matmul"), options).report.verified, true);
}

}  // namespace
}  // namespace tiksim
