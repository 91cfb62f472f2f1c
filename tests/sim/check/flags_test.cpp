// Flags between the pipes of one core, and the unit flag.
#include "sim/check/findings.hpp"

namespace tiksim::test {
namespace {

using enum Pipe;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

/// Twice: two mmads of 20 x 32 into one accumulator, and a fixpipe.
Findings hand_over_tiles(UnitFlag first, UnitFlag last, UnitFlag drain, bool flag_back = false) {
  return findings_of([=](Tik& tik) {
    auto y = tik.workspace<float>("y", {2, 20, 32});
    tik.launch(Unit::cube, 1, [&](Core& core) {
      auto a = core.l0a<half>("a", {32, 16});
      auto b = core.l0b<half>("b", {16, 32});
      auto sum = core.l0c<float>("sum", {32, 32});
      const auto manual = core.manual_sync();
      for (Index i = 0; i < 2; ++i) {
        core.mmad(sum, a, b, {.m = 20, .n = 32, .unit_flag = first});
        core.pipe_barrier(M);
        core.mmad(sum, a, b, {.m = 20, .n = 32, .accumulate = true, .unit_flag = last});
        core.fixpipe(y(i), sum, {.n_size = 32, .m_size = 20, .unit_flag = drain});
        if (flag_back) hand_over(core, FIX, M);
      }
    });
  });
}

TEST(UnitFlag, OrdersRaggedTilesWithNoOtherFlag) {
  using enum UnitFlag;
  EXPECT_THAT(hand_over_tiles(hold, release, release), IsEmpty());
  EXPECT_THAT(hand_over_tiles(hold, release, release, true), IsEmpty());
  EXPECT_THAT(hand_over_tiles(hold, release, off), Contains(Is{Kind::race, {"unit_flag to both"}}));
}

TEST(UnitFlag, DeadlocksUnlessEachSideReleasesOnce) {
  using enum UnitFlag;
  const Is unreleased{Kind::deadlock, {"fixpipe waits", "tile 0 of sum"}, {"fixpipe"}};
  const Is undrained{Kind::deadlock, {"mmad waits"}, {"= first", "= last"}};
  EXPECT_THAT(hand_over_tiles(hold, hold, release), ElementsAre(unreleased));
  EXPECT_THAT(hand_over_tiles(off, off, release), ElementsAre(unreleased));
  EXPECT_THAT(hand_over_tiles(release, release, release), ElementsAre(undrained));
  EXPECT_THAT(hand_over_tiles(hold, release, hold), ElementsAre(undrained));
}

/// Passes a tensor from V to MTE3, with `wait` after the set.
Findings after_set(Index id, const std::function<void(Core&)>& wait) {
  return findings_of([&](Tik& tik) {
    auto y = tik.workspace<float>("y", {64});
    tik.launch(Unit::vector, 1, [&](Core& core) {
      const auto manual = core.manual_sync();
      auto t = core.ub<float>("t", {64});
      core.vector_dup(t, 7, {});
      core.set_flag(V, MTE3, id);
      wait(core);
      core.data_move(y, t, {.burst = 8});
    });
  });
}

TEST(Flags, ADeadlockPointsToTheSetThatWasProbablyMeant) {
  const Is hinted{
      Kind::deadlock, {"Nothing waits for flag (V>MTE3, 0)"}, {"set_flag", "wait_flag"}};
  EXPECT_THAT(after_set(0, [](Core& core) { core.wait_flag(MTE3, V, 0); }), Contains(hinted));
  EXPECT_THAT(after_set(0, [](Core& core) { core.wait_flag(V, MTE3, 1); }), Contains(hinted));
}

TEST(Flags, AnEventIdOutOfRangeBringsNoRaceAfterIt) {
  EXPECT_THAT(after_set(8, [](Core& core) { core.wait_flag(V, MTE3, 8); }),
              ElementsAre(Is{Kind::field_range}, Is{Kind::field_range}));
}

TEST(Flags, AWaitMayPrecedeItsSetAndHoldsItsPipe) {
  const Result result = run_on("910b3", [](Tik& tik) {
    auto y = tik.output<float>("y", {64});
    tik.launch(Unit::vector, 1, [&](Core& core) {
      const auto manual = core.manual_sync();
      auto t = core.ub<float>("t", {64});
      core.wait_flag(V, MTE3, 0);
      core.data_move(y, t, {.burst = 8});
      core.vector_dup(t, 7, {});
      core.set_flag(V, MTE3, 0);
    });
  });
  EXPECT_THAT(result.report.findings, IsEmpty());
  EXPECT_EQ(result.outputs.at("y").get(63), 7);
}

TEST(Flags, TwoSetsWithNoWaitBetweenOverflow) {
  const auto block = [](Core& core) {
    const auto manual = core.manual_sync();
    for (Index i = 0; i < 2; ++i) core.set_flag(V, MTE3, 1);
    for (Index i = 0; i < 2; ++i) core.wait_flag(V, MTE3, 1);
  };
  EXPECT_THAT(findings_of(Unit::vector, block),
              Contains(Is{Kind::flag_overflow, {}, {"set_flag"}}));
}

TEST(Flags, ASetWithNoWaitLeaks) {
  const auto block = [](Core& core) {
    const auto manual = core.manual_sync();
    core.set_flag(V, MTE3, 1);
  };
  EXPECT_THAT(findings_of(Unit::vector, block), ElementsAre(Is{Kind::flag_leak, {}, {"set_flag"}}));
}

TEST(Flags, PipesThatWaitForEachOtherDeadlock) {
  const auto block = [](Core& core) {
    const auto manual = core.manual_sync();
    core.wait_flag(V, MTE2, 0);
    core.wait_flag(MTE2, V, 0);
    core.set_flag(V, MTE2, 0);
    core.set_flag(MTE2, V, 0);
  };
  EXPECT_THAT(findings_of(Unit::vector, block),
              ElementsAre(Is{Kind::deadlock, {}, {"wait_flag(V, MTE2", "wait_flag(MTE2, V"}}));
}

}  // namespace
}  // namespace tiksim::test
