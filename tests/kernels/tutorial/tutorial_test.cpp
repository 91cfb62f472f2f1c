// Every step of the tutorial, and what docs/tutorial.md says that it shows.
#include <gtest/gtest.h>

#include "tiksim/run.hpp"

namespace tiksim {
namespace {

using Params = std::map<std::string, ParamValue>;

Report run_step(const std::string& step, const Params& params = {}, const char* chip = "910b3") {
  return run(find_kernel("tutorial_" + step), {.chip = load_chip(chip), .params = params}).report;
}

Index cycles_of_correct(const std::string& step, const Params& params = {},
                        const char* chip = "910b3") {
  const Report report = run_step(step, params, chip);
  EXPECT_EQ(report.verified, true) << step;
  for (const Finding& finding : report.findings) ADD_FAILURE() << step << ": " << finding.message;
  return report.timing.value().cycles;
}

Kind first_finding(const std::string& step, const Params& params) {
  return run_step(step, params).findings.at(0).kind;
}

const Params kFewTiles{{"blocks", "2"}, {"tiles", "7"}};

TEST(Tutorial, TheVectorStepsRunOnBothGenerations) {
  for (const char* chip : {"310", "910b3"}) {
    cycles_of_correct("copy", {}, chip);
    for (const char* n : {"1", "128", "5000"}) cycles_of_correct("vector", {{"n", n}}, chip);
    for (const char* step : {"blocks", "double_buffer", "flags"})
      cycles_of_correct(step, kFewTiles, chip);
  }
}

TEST(Tutorial, OneTileMeetsTheLimitsOfTheHardware) {
  EXPECT_EQ(first_finding("vector", {{"n", "40000"}}), Kind::field_range);
  EXPECT_EQ(first_finding("vector", {{"n", "100000"}}), Kind::capacity);
}

TEST(Tutorial, DoubleBufferingPaysAndFlagsDoTheSame) {
  const Index automatic = cycles_of_correct("double_buffer", kFewTiles);
  EXPECT_LT(automatic, 0.8 * cycles_of_correct("blocks", kFewTiles));
  EXPECT_NEAR(cycles_of_correct("flags", kFewTiles), automatic, 0.03 * automatic);
}

TEST(Tutorial, ALateWaitIsARace) {
  EXPECT_EQ(first_finding("flags", {{"blocks", "1"}, {"bug", "true"}}), Kind::race);
}

TEST(Tutorial, TheCubeStepsVerifyAndTheLastIsTheFastest) {
  cycles_of_correct("mmad");
  cycles_of_correct("gemm_by_hand", {{"m", "128"}, {"n", "128"}, {"k", "128"}});
  EXPECT_LT(cycles_of_correct("gemm_by_hand"), cycles_of_correct("gemm"));
}

TEST(Tutorial, TheCubeStepsRefuseAUnifiedCore) {
  for (const char* step : {"mmad", "gemm", "gemm_by_hand"}) {
    EXPECT_THROW(run_step(step, {}, "910a"), RequestError);
  }
}

}  // namespace
}  // namespace tiksim
