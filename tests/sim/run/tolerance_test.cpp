#include <gmock/gmock.h>

#include <cmath>

#include "device/compare.hpp"
#include "tiksim/report_format.hpp"

namespace tiksim {
namespace {

using testing::HasSubstr;

Comparison against_file(DType type, const std::vector<double>& got,
                        const std::vector<double>& expected) {
  return compare("y", Array::from_doubles(type, {std::ssize(got)}, got), expected,
                 file_tolerance(type, {}), "y.npy");
}

TEST(Tolerance, OneLargeElementWidensNothing) {
  std::vector<double> got(128, 0);
  std::vector<double> expected(128, 0.025);
  got[0] = expected[0] = 4096;
  for (const DType type : {DType::f16, DType::bf16, DType::f32})
    EXPECT_EQ(against_file(type, got, expected).mismatches, 127);
}

TEST(Tolerance, ASumThatCancelsMayErrAsItsNeighboursDo) {
  const auto mismatches = [](double neighbours, double error) {
    std::vector<double> got(256, neighbours);
    std::vector<double> expected = got;
    got[7] = error;
    expected[7] = 0;
    return against_file(DType::f16, got, expected).mismatches;
  };
  EXPECT_EQ(mismatches(1, 0.9e-3), 0);
  EXPECT_EQ(mismatches(1024, 1.1e-3), 1);
  EXPECT_EQ(mismatches(0x1p-7, 1e-4), 1);
  EXPECT_EQ(mismatches(0, 0.9e-5), 0);
}

TEST(Tolerance, ANanIsNotReportedAsASmallError) {
  EXPECT_THAT(to_text(against_file(DType::f32, {NAN, 1}, {1, 1 + 1e-8})),
              testing::AllOf(HasSubstr("1 by a NaN"), testing::Not(HasSubstr("largest"))));
  EXPECT_THAT(to_text(against_file(DType::f32, {NAN, 1}, {1, 3})),
              HasSubstr("1 by a NaN or an infinity, and the largest other error is 2"));
}

}  // namespace
}  // namespace tiksim
