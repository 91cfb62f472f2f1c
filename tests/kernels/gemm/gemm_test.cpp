#include <cmath>

#include "kernels/running.hpp"

namespace tiksim::test {
namespace {

using enum DType;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::vector<std::string> kModes{"none", "both", "broadcast_a", "broadcast_b", "reduce"};

Params sizes(Index m, Index n, Index k, Index batch = 1, Params others = {}) {
  others.insert({{"m", m}, {"n", n}, {"k", k}, {"batch", batch}});
  return others;
}

Params random_sizes(Random& random, const std::string& mode) {
  const auto extent = [&] {
    return one_of<Index>(random, {1, 16, random.integer(2, 40), random.integer(41, 300)});
  };
  const Index batch = mode == "none" ? 1 : random.integer(1, 4);
  return {
      {"m", extent()}, {"n", extent()}, {"k", extent()}, {"batch", batch}, {"batch_mode", mode}};
}

TEST(Gemm, SumsABatchAndAppliesBetaOnce) {
  // [1 2] x [1 0; 0 1] + [3 4] x [2 1; 1 0] = [11 5]
  const Result result =
      run_verified("gemm", "910b3",
                   sizes(1, 2, 2, 2, {{"batch_mode", "reduce"}, {"alpha", 2.0}, {"beta", -0.5}}),
                   {{"a", array_of(f16, {2, 1, 2}, {1, 2, 3, 4})},
                    {"b", array_of(f16, {2, 2, 2}, {1, 0, 0, 1, 2, 1, 1, 0})},
                    {"c_init", array_of(f32, {1, 2}, {4, 6})}});
  EXPECT_THAT(result.outputs.at("out").to_doubles(), ElementsAre(20, 7));
}

TEST(Gemm, LeavesCUnreadWhenBetaIsZero) {
  const Result result = run_verified("gemm", "910b3", sizes(1, 1, 1, 1, {{"alpha", 2.0}}),
                                     {{"a", array_of(f16, {1, 1}, {3})},
                                      {"b", array_of(f16, {1, 1}, {5})},
                                      {"c_init", array_of(f32, {1, 1}, {NAN})}});
  EXPECT_THAT(result.outputs.at("out").to_doubles(), ElementsAre(30));
}

TEST(GemmGrad, AddsGradientsInTheStoredShapes) {
  // op(a) = [1 2; 3 4], b = [5; 6], grad_out = [1; -1]
  Params params = sizes(2, 1, 2, 1, {{"transa", true}});
  const Inputs inputs{{"a", array_of(f16, {2, 2}, {1, 3, 2, 4})},
                      {"b", array_of(f16, {2, 1}, {5, 6})},
                      {"grad_out", array_of(f16, {2, 1}, {1, -1})},
                      {"grad_a_init", array_of(f32, {2, 2}, {10, 20, 30, 40})},
                      {"grad_b_init", array_of(f32, {2, 1}, {100, 200})}};
  const Result added = run_verified("gemm_grad", "910b3", params, inputs);
  EXPECT_THAT(added.outputs.at("grad_a").to_doubles(), ElementsAre(15, 15, 36, 34));
  EXPECT_THAT(added.outputs.at("grad_b").to_doubles(), ElementsAre(98, 198));

  params["accumulate"] = false;
  const Result fresh = run_verified("gemm_grad", "910b3", params, inputs);
  EXPECT_THAT(fresh.outputs.at("grad_a").to_doubles(), ElementsAre(5, -5, 6, -6));
}

TEST(Gemm, MatchesItsReferenceInEveryModeAndTransposition) {
  Random random(1);
  for (const std::string& mode : kModes) {
    for (int variant = 0; variant < 8; ++variant) {
      Params params = random_sizes(random, mode);
      params.insert({{"transa", (variant & 1) != 0}, {"transb", (variant & 2) != 0}});
      run_verified("gemm_grad", "910b3", params);
      params.insert({{"alpha", one_of<double>(random, {1, -0.3})},
                     {"beta", one_of<double>(random, {0, 1, 2.5})}});
      run_verified("gemm", variant < 4 ? "910b1" : "910b4", params);
    }
  }
}

TEST(Gemm, SharesADeepSumBetweenCores) {
  for (Params params : {sizes(20, 33, 9001), sizes(5, 7, 3000, 3, {{"batch_mode", "reduce"}}),
                        sizes(9, 3, 100, 90, {{"batch_mode", "reduce"}})}) {
    params.insert({{"alpha", 0.5}, {"beta", 2.0}});
    EXPECT_EQ(run_verified("gemm", "910b3", params).report.launches, 2);
  }
}

TEST(Affine, RereadsTheProductInColumnMajorOrder) {
  // [1; 2] x [1 10 100] has the columns (1 2) (10 20) (100 200).
  const Result result =
      run_verified("affine", "910b3", sizes(2, 3, 1, 1, {{"bias_shape", Shape{3, 2}}}),
                   {{"a", array_of(f16, {2, 1}, {1, 2})},
                    {"b", array_of(f16, {1, 3}, {1, 10, 100})},
                    {"bias", array_of(f32, {3, 2}, {0.5, 0, 0, 0, 0, -1})}});
  EXPECT_THAT(result.outputs.at("out").to_doubles(), ElementsAre(1.5, 20, 2, 100, 10, 199));
}

TEST(Affine, MatchesItsReferenceForAnyShapeOfBias) {
  Random random(2);
  for (int round = 0; round < 30; ++round) {
    Params params = random_sizes(random, round % 3 == 0 ? "none" : "broadcast_a");
    const auto [m, n] = std::pair(std::get<Index>(params["m"]), std::get<Index>(params["n"]));
    Index rows = random.integer(1, 2 * m);
    while (m * n % rows != 0) --rows;
    params["bias_shape"] =
        one_of<Shape>(random, {{m, n}, {n, m}, {m * n}, {1, m * n}, {rows, m * n / rows}});
    run_verified("affine", "910b3", params);
    run_verified("affine_grad", "910b3", params);
  }
}

TEST(Affine, TakesABatchOfVectorsAsOneProduct) {
  const Params params = sizes(40, 1, 70, 9000);
  const Report report = run_verified("affine", "910b3", params).report;
  EXPECT_LT(report.instructions.at(Op::mmad), 100);
  run_verified("affine_grad", "910b3", params);
}

TEST(Affine, TakesTheSameCyclesWithoutValues) {
  const Params params = sizes(60, 100, 90, 5, {{"bias_shape", Shape{150, 40}}});
  EXPECT_EQ(run_verified("affine_grad", "910b3", params).report.timing->cycles,
            run_timed("affine_grad", "910b3", params).timing->cycles);
}

TEST(Gemm, RefusesWithTheCause) {
  EXPECT_THAT(refusal("gemm", "910a", {}), HasSubstr("data_move_nd2nz"));
  EXPECT_THAT(refusal("gemm", "910b3", sizes(8, 8, 8, 2, {{"batch_mode", "none"}})),
              HasSubstr("batch_mode=none has no batch"));
  EXPECT_THAT(refusal("gemm", "910b3", {{"alpha", 1e39}}), HasSubstr("f32 holds at most"));
  EXPECT_THAT(refusal("affine", "910b3", sizes(4, 6, 8, 1, {{"bias_shape", Shape{5, 5}}})),
              HasSubstr("m x n = 24 elements"));
}

}  // namespace
}  // namespace tiksim::test
