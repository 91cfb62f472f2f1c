// Advice on units that take turns where they could work side by side.
#include "mending.hpp"

namespace tiksim::test {
namespace {

constexpr Index kTurns = 24;

/// Each turn the cube multiplies, its vector cores answer, and `lag` turns later the cube uses
/// that.
Report cube_and_vectors(Index lag) {
  return timed([=](Tik& tik) {
    const auto cube = [=](Core& core) {
      auto a = core.l0a<half>("a", {128, 128});
      auto b = core.l0b<half>("b", {128, 128});
      auto sum = core.l0c<float>("sum", {128, 128});
      for (Index turn = 0; turn < kTurns + lag; ++turn) {
        if (turn < kTurns) {
          for (Index i = 0; i < 4; ++i) core.mmad(sum, a, b, {128, 128, 128});
          core.cross_core_set(CrossCore::cube_vector, M, 0);
        }
        if (turn >= lag) core.cross_core_wait(1);
      }
    };
    const auto vector = [](Core& core) {
      auto row = core.ub<half>("row", {16384});
      for (Index turn = 0; turn < kTurns; ++turn) {
        core.cross_core_wait(0);
        for (Index i = 0; i < 3; ++i) core.vexp(row, row, {.repeat = 128});
        core.cross_core_set(CrossCore::cube_vector, V, 1);
      }
    };
    tik.launch_mixed(20, cube, vector);
  });
}

TEST(Advice, ACubeThatWaitsForItsVectorCores) {
  const Report slow = cube_and_vectors(0);
  const Advice advice = expect_mended(Topic::cross_core_waits, slow, cube_and_vectors(1));
  EXPECT_EQ(advice.title, "the cube waits for its vector cores");
  EXPECT_THAT(first_line(advice), HasSubstr("cross_core_wait"));
}

TEST(Report, ShowsCubeAndVectorCoresApart) {
  const Report report = cube_and_vectors(1);
  const auto& kinds = report.timing->pipes_by_kind;
  EXPECT_EQ(kinds.at(CoreKind::cube)[V].busy_us, 0);
  EXPECT_EQ(kinds.at(CoreKind::vector)[V].busy_us, report.timing->pipes[V].busy_us);
  EXPECT_THAT(to_text(report), AllOf(HasSubstr("limited by M of the cube cores"),
                                     HasSubstr("\ncube M "), HasSubstr("\nvector V ")));
}

TEST(Report, HasARowForEachLaunch) {
  const Report report = timed([](Tik& tik) {
    tik.launch(Unit::vector, 3, [](Core& core) { core.scalar_work(100); });
    tik.launch(Unit::cube, 1, [](Core& core) { core.scalar_work(100); });
  });
  EXPECT_THAT(to_text(report), testing::ContainsRegex("Launches +test +3 blocks .* by vector S\n +"
                                                      "test +1 block .* by cube S\n"));
}

/// Each turn sums a row, and the scalar unit reads the sum of `lag` turns before.
Report read_sums(Index lag) {
  return timed([=](Tik& tik) {
    tik.launch(Unit::vector, 40, [&](Core& core) {
      auto row = core.ub<float>("row", {1024});
      auto sums = core.ub<float>("sums", {200, 16});
      core.vector_dup(row, 1.0, {.repeat = 16});
      for (Index turn = 0; turn < 200; ++turn) {
        core.vcadd(sums(turn), row, {.repeat = 16});
        if (turn >= lag) core.read(sums(turn - lag));
        core.scalar_work(100);
      }
    });
  });
}

TEST(Advice, AScalarReadThatWaitsOnEveryTurn) {
  const Report slow = read_sums(0);
  const Report mended = read_sums(1);
  const Advice advice = expect_mended(Topic::scalar_waits, slow, mended);
  EXPECT_EQ(advice.title, "a scalar read waits for V on every turn");
  EXPECT_THAT(first_line(advice), HasSubstr("core.read("));
}

TEST(Advice, AKernelThatItsScalarUnitLimits) {
  const auto with_arithmetic = [](Index cycles) {
    return timed([=](Tik& tik) {
      tik.launch(Unit::vector, 40, [&](Core& core) {
        auto rows = core.ub<half>("rows", {32, 2048});
        for (Index turn = 0; turn < 400; ++turn) {
          core.scalar_work(cycles);
          core.vabs(rows(turn % 32), rows(turn % 32), {.repeat = 16});
        }
      });
    });
  };
  const Advice advice =
      expect_mended(Topic::scalar_bound, with_arithmetic(200), with_arithmetic(1));
  EXPECT_THAT(first_line(advice), HasSubstr("scalar_work"));
}

}  // namespace
}  // namespace tiksim::test
