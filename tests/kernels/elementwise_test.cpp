#include "kernels/running.hpp"

namespace tiksim::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Elementwise, ComputesHandWorkedExamples) {
  const Array x0 = array_of(DType::f16, {3}, {1, -2, 3});
  const Array x1 = array_of(DType::f16, {3}, {4, 5, -0.5});
  const auto y = [](const char* op, const Inputs& inputs) {
    return run_verified("elementwise", "910b3", {{"op", op}, {"n", 3}}, inputs)
        .outputs.at("y")
        .to_doubles();
  };
  EXPECT_THAT(y("add", {{"x0", x0}, {"x1", x1}}), ElementsAre(5, 3, 2.5));
  EXPECT_THAT(y("mul", {{"x0", x0}, {"x1", x1}}), ElementsAre(4, -10, -1.5));
  EXPECT_THAT(y("relu", {{"x0", x0}}), ElementsAre(1, 0, 3));
}

TEST(Elementwise, VerifiesOnRandomSizes) {
  Random random(2);
  for (int trial = 0; trial < 60; ++trial) {
    const auto dtype = one_of<std::string>(random, {"f16", "bf16", "f32", "i32"});
    const auto op = one_of<std::string>(random, {"add", "mul", "relu"});
    Params params{{"op", op},
                  {"dtype", dtype},
                  {"n", random.integer(1, 20000)},
                  {"buffers", random.integer(1, 3)},
                  {"ub_layout", one_of<std::string>(random, {"packed", "spread"})}};
    if (op == "add") params["inputs"] = random.integer(2, 4);
    if (trial % 2 == 0) params["tile"] = 16 * random.integer(1, 100);
    run_verified("elementwise",
                 dtype == "bf16" ? "910b3" : one_of<std::string>(random, {"310", "910a", "910b3"}),
                 params);
  }
}

TEST(Elementwise, SplitsATileOfMoreThan255Repeats) {
  run_verified("elementwise", "910b3",
               {{"op", "relu"}, {"tile", 40016}, {"buffers", 1}, {"n", 90001}});
}

TEST(Elementwise, SpreadTilesAvoidBankConflicts) {
  const auto vector_time = [](const char* layout) {
    return run_timed("elementwise", "910b1", {{"tile", 8192}, {"ub_layout", layout}})
        .timing->pipes[Pipe::V]
        .busy_us;
  };
  EXPECT_LT(vector_time("spread"), 0.7 * vector_time("packed"));
}

TEST(Elementwise, RefusesWhatDoesNotFit) {
  EXPECT_THAT(refusal("elementwise", "910b3", {{"tile", 32768}}), HasSubstr("393,216 B of UB"));
  EXPECT_THAT(refusal("elementwise", "910a", {{"dtype", "bf16"}}), HasSubstr("no bf16"));
  EXPECT_THAT(refusal("elementwise", "910b3", {{"op", "mul"}, {"inputs", 3}}), HasSubstr("inputs"));
}

}  // namespace
}  // namespace tiksim::test
