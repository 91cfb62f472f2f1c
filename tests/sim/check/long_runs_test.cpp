// A repeated instruction is described only once, and a long block forgets its old steps. Neither
// may hide a bug.
#include "findings.hpp"

namespace tiksim::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// More steps than a block keeps records of.
void keep_busy(Core& core) {
  const auto other = core.ub<half>("other", {128});
  for (int i = 0; i < 10'000; ++i) {
    core.vector_dup(other, 0.0, {.repeat = 1});
    core.pipe_barrier(Pipe::V);
  }
}

TEST(LongRuns, ARaceWithAnEarlyStepNamesBothLines) {
  const auto findings = [](bool ordered) {
    return findings_of([=](Tik& tik) {
      const auto x = tik.input<half>("x", {128});
      tik.launch(Unit::vector, 1, [&](Core& core) {
        const auto manual = core.manual_sync();
        const auto row = core.ub<half>("row", {128});
        core.data_move(row, x, {.burst = 8});
        if (ordered) core.set_flag(Pipe::MTE2, Pipe::V, 0);
        keep_busy(core);
        if (ordered) core.wait_flag(Pipe::MTE2, Pipe::V, 0);
        core.vrelu(row, row, {.repeat = 1});
      });
    });
  };
  EXPECT_THAT(findings(false), ElementsAre(Is{Kind::race, {"row"}, {"data_move", "vrelu"}}));
  EXPECT_THAT(findings(true), IsEmpty());
}

TEST(LongRuns, ARaceInGmWithAnEarlyStepIsFound) {
  const auto kernel = [](Tik& tik) {
    const auto y = tik.output<half>("y", {128});
    tik.launch(Unit::vector, 1, [&](Core& core) {
      const auto manual = core.manual_sync();
      const auto ones = core.ub<half>("ones", {128});
      const auto back = core.ub<half>("back", {128});
      core.vector_dup(ones, 1.0, {.repeat = 1});
      hand_over(core, Pipe::V, Pipe::MTE3);
      core.data_move(y, ones, {.burst = 8});
      keep_busy(core);
      core.data_move(back, y, {.burst = 8});
    });
  };
  EXPECT_THAT(findings_of(kernel), ElementsAre(Is{Kind::race, {}, {"(y, ones", "(back, y"}}));
}

TEST(LongRuns, AKnownInstructionOnANewTensorFindsItUndefined) {
  const auto kernel = [](Tik& tik) {
    const auto y = tik.output<half>("y", {3, 128});
    tik.launch(Unit::vector, 1, [&](Core& core) {
      for (Index turn = 0; turn < 3; ++turn) {
        const auto row = core.ub<half>("row", {128});
        if (turn < 2) core.vector_dup(row, 1.0, {.repeat = 1});
        core.vrelu(row, row, {.repeat = 1});
        core.data_move(y(turn), row, {.burst = 8});
      }
    });
  };
  EXPECT_THAT(findings_of(kernel), ElementsAre(Is{Kind::uninitialized, {"row"}}));
}

TEST(LongRuns, AKernelMayRaiseTheUsualLimitButNotTheUsers) {
  const auto kernel = [](Tik& tik) {
    tik.allow_instructions(1'000'000);
    tik.launch(Unit::vector, 1, keep_busy);
  };
  EXPECT_THAT(run_on("910b3", kernel).report.findings, IsEmpty());
  EXPECT_THAT(run_on("910b3", kernel, {.max_instructions = 1000}).report.findings,
              ElementsAre(Is{Kind::timeout, {"1,000"}}));
}

TEST(LongRuns, AReferenceInPartsGetsWholeRowsAndFindsAWrongOne) {
  const auto kernel = [](Tik& tik) {
    const auto y = tik.output<half>("y", {4, 32});
    tik.launch(Unit::vector, 1, [&](Core& core) {
      const auto ones = core.ub<half>("ones", {128});
      core.vector_dup(ones, 1.0, {.repeat = 1});
      core.data_move(y, ones, {.burst = 8});
    });
    tik.reference_in_parts(y, {}, 32, [](Index first, Index count) {
      EXPECT_EQ(first % 32 + count % 32, 0);
      std::vector<double> part(count, 1);
      part.at(70 - first) = 2;
      return part;
    });
  };
  const Comparison comparison = run_on("910b3", kernel).report.comparisons.at(0);
  EXPECT_EQ(comparison.mismatches, 1);
  EXPECT_EQ(comparison.first.at(0).index, (Shape{2, 6}));
}

TEST(LongRuns, AReferenceOfOnePartIsComputedOnce) {
  int computed = 0;
  const auto kernel = [&](Tik& tik) {
    const auto y = tik.output<half>("y", {16}, {.zeroed = true});
    tik.launch(Unit::vector, 1, [](Core&) {});
    tik.reference_in_parts(y, {.of_largest = 0.01}, 1, [&](Index, Index count) {
      ++computed;
      return std::vector<double>(count);
    });
  };
  EXPECT_EQ(run_on("910b3", kernel).report.comparisons.at(0).mismatches, 0);
  EXPECT_EQ(computed, 1);
}

}  // namespace
}  // namespace tiksim::test
