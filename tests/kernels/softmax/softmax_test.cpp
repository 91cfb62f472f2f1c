#include <gtest/gtest.h>

#include <cmath>

#include "tiksim/run.hpp"

namespace tiksim {
namespace {

class Softmax : public testing::TestWithParam<const char*> {
 protected:
  static RunOptions options(Index rows, Index cols, DType type) {
    return {.chip = load_chip(GetParam()),
            .params = {{"rows", rows}, {"cols", cols}, {"dtype", std::string(name_of(type))}}};
  }

  static Result run_cleanly(const RunOptions& request) {
    Result result = run(find_kernel("softmax"), request);
    for (const Finding& finding : result.report.findings) ADD_FAILURE() << finding.message;
    return result;
  }
};

TEST_P(Softmax, VerifiesForShortRaggedAndLongRows) {
  const std::vector<std::pair<Index, Index>> shapes{
      {1, 1}, {3, 5}, {133, 7}, {70, 17}, {300, 64}, {45, 200}, {5, 2048}, {3, 4099}, {3, 30001}};
  for (const DType type : {DType::f16, DType::bf16, DType::f32}) {
    if (!load_chip(GetParam()).has(type)) continue;
    for (const auto& [rows, cols] : shapes) {
      SCOPED_TRACE(testing::Message() << rows << " x " << cols << " " << name_of(type));
      EXPECT_EQ(run_cleanly(options(rows, cols, type)).report.verified, true);
    }
  }
}

TEST_P(Softmax, IgnoresAnOffsetAndGivesNothingToMinusInfinity) {
  const double ln3 = std::log(3.0);
  const std::vector<double> x{0, ln3, -HUGE_VAL, 30000, 30000, -30000, -500, -500, -500};
  const std::vector<double> y{0.25, 0.75, 0, 0.5, 0.5, 0, 1.0 / 3, 1.0 / 3, 1.0 / 3};
  RunOptions request = options(3, 3, DType::f32);
  request.inputs.emplace("x", Array::from_doubles(DType::f32, {3, 3}, x));
  const Array result = run_cleanly(request).outputs.at("y");
  for (Index i = 0; i < 9; ++i) EXPECT_NEAR(result.get(i), y[i], 1e-6 * y[i]) << i;
}

TEST_P(Softmax, TakesTheSameCyclesWithoutValues) {
  RunOptions request = options(50, 37, DType::f16);
  const Index cycles = run_cleanly(request).report.timing.value().cycles;
  request.timing_only = true;
  EXPECT_EQ(run_cleanly(request).report.timing.value().cycles, cycles);
}

INSTANTIATE_TEST_SUITE_P(, Softmax, testing::Values("310", "910a", "910b3"));

TEST(SoftmaxRequest, IsRefusedForAMissingTypeOrTooManyRows) {
  const Kernel softmax = find_kernel("softmax");
  EXPECT_THROW(run(softmax, {.chip = load_chip("910a"), .params = {{"dtype", "bf16"}}}),
               RequestError);
  EXPECT_THROW(run(softmax, {.params = {{"rows", "60000000"}, {"cols", "60000"}}}), RequestError);
}

}  // namespace
}  // namespace tiksim
