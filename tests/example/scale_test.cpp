#include <tiksim/matchers.hpp>

namespace {

using namespace tiksim;
using namespace tiksim::matchers;

TEST(Scale, IsRightAndFastEnough) {
  const Result result = run(find_kernel("scale"), {.params = {{"n", 8320}}});
  EXPECT_THAT(result, IsVerified());
  EXPECT_THAT(result, HasNoFindings());
  EXPECT_THAT(result, TakesAtMostCycles(20'000));
  EXPECT_THAT(result, IsWithinBudget("peak_bytes.ub", 32768));
}

TEST(Scale, DoublesAGivenInput) {
  const Array x = Array::from_doubles(DType::f16, {8, 128}, std::vector(1024, 1.5));
  EXPECT_THAT(run(find_kernel("scale"), {.params = {{"n", 128}}, .inputs = {{"x", x}}}),
              HasOutput("y", testing::Each(3.0)));
}

TEST(Scale, FourLargeTilesDoNotFit) {
  EXPECT_THAT(
      run(find_kernel("scale"), {.params = {{"n", 1 << 17}, {"tile", 32640}, {"buffers", 4}}}),
      HasFinding(Kind::capacity, testing::HasSubstr("x_ub")));
}

}  // namespace
