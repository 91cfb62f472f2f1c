// Each fix that a finding suggests is followed here, to the letter.
#include "findings.hpp"

namespace tiksim::test {
namespace {

using enum Pipe;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(Fix, ForAWaitThatComesTooLateIsToMoveIt) {
  const auto pass = [](bool moved) {
    return findings_of(Unit::vector, [=](Core& core) {
      const Scope manual = core.manual_sync();
      const auto row = core.ub<float>("row", {64});
      core.vector_dup(row, 1, {});
      core.set_flag(V, S, 3);
      if (moved) core.wait_flag(V, S, 3);
      core.read(row[0]);
      if (!moved) core.wait_flag(V, S, 3);
    });
  };
  EXPECT_THAT(pass(false),
              ElementsAre(Is{Kind::race, {"Move its wait_flag(V, S, 3) before the read"}}));
  EXPECT_THAT(pass(true), IsEmpty());
}

TEST(Fix, AcrossTurnsOfALoopNeverWaitsBeforeItsSetAndAvoidsBusyIds) {
  const auto loop = [](bool fixed) {
    return findings_of([=](Tik& tik) {
      const auto x = tik.input<float>("x", {64});
      tik.launch(Unit::vector, 1, [&](Core& core) {
        const Scope manual = core.manual_sync();
        const auto row = core.ub<float>("row", {64});
        core.set_flag(V, MTE2, 0);
        for (Index i = 0; i < 3; ++i) {
          if (fixed) hand_over(core, V, MTE2, 1);
          core.data_move(row, x, {.burst = 8});
          hand_over(core, MTE2, V);
          core.vabs(row, row, {});
        }
        core.wait_flag(V, MTE2, 0);
      });
    });
  };
  EXPECT_THAT(loop(false),
              testing::Contains(Is{Kind::race,
                                   {"set_flag(V, MTE2, id) and then wait_flag(V, MTE2, id), both "
                                    "just before the write, with another id than 0"}}));
  EXPECT_THAT(loop(true), IsEmpty());
}

TEST(Fix, NamesNoFlagThatTheChipLacks) {
  const auto store = [](bool fixed) {
    return findings_of([=](Tik& tik) {
      const auto y = tik.workspace<half>("y", {256}, {.zeroed = true});
      tik.launch(Unit::cube, 1, [&](Core& core) {
        const Scope manual = core.manual_sync();
        const auto a = core.l0a<half>("a", {256});
        const auto b = core.l0b<half>("b", {256});
        const auto sum = core.l0c<float>("sum", {256});
        core.fill(a, 1, {});
        core.fill(b, 1, {});
        hand_over(core, MTE1, M);
        core.mmad(sum, a, b, {});
        hand_over(core, M, FIX);
        core.write(y[0], 1);
        if (fixed) core.pipe_barrier(ALL);
        core.fixpipe(y, sum, {});
      });
    });
  };
  const Is unordered{Kind::race, {"put pipe_barrier(ALL) before the write"}};
  EXPECT_THAT(store(false), testing::Contains(unordered));
  EXPECT_THAT(store(true), testing::Not(testing::Contains(unordered)));
}

TEST(Fix, BetweenCoresIsNotFoldedIntoTheOneInsideACore) {
  const auto stores = [](bool fenced, bool apart) {
    return findings_of([=](Tik& tik) {
      const auto y = tik.workspace<float>("y", {2, 64});
      tik.launch(Unit::vector, 2, [&](Core& core) {
        const Scope manual = core.manual_sync();
        const auto row = core.ub<float>("row", {64});
        core.vector_dup(row, 1, {});
        hand_over(core, V, MTE3);
        for (Index i = 0; i < 2; ++i) {
          core.data_move(y(apart ? core.block_idx() : 0), row, {.burst = 8});
          if (fenced) core.pipe_barrier(MTE3);
        }
      });
    });
  };
  EXPECT_THAT(stores(false, false), ElementsAre(Is{Kind::race, {"pipe_barrier(MTE3)"}},
                                                Is{Kind::race, {"its own bytes"}}));
  EXPECT_THAT(stores(true, true), IsEmpty());
}

TEST(Fix, ForTikHabitsNamesTheCallAndTheFields) {
  const auto drain = [](bool fixed) {
    return findings_of(
        Unit::cube,
        [=](Core& core) {
          const auto l1 = core.l1<half>("l1", {1024});
          const auto a = core.l0a<half>("a", {512});
          const auto sum = core.l0c<float>("sum", {256});
          const auto out = core.ub<half>("out", {256});
          core.load2d(a, l1,
                      fixed ? Load2dArgs{.repeat = 2, .src_stride = 2} : Load2dArgs{0, 2, 2, 0, 0});
          fixed ? core.tensor_mov(out, sum, {}) : core.data_move(out, sum, {});
        },
        "910a");
  };
  EXPECT_THAT(drain(false), ElementsAre(Is{Kind::unsupported, {"{.repeat = 2, .src_stride = 2}"}},
                                        Is{Kind::unsupported, {"Use tensor_mov"}}));
  EXPECT_THAT(drain(true), IsEmpty());
}

}  // namespace
}  // namespace tiksim::test
