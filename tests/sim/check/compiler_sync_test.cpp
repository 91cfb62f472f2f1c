// The third mode of synchronisation: what the vendor's compiler orders, and nothing else.
#include "sim/check/findings.hpp"

namespace tiksim::test {
namespace {

TEST(CompilerSync, OrdersVectorAndScalarWorkButNoTwoOtherPipes) {
  const auto program = [](bool with_flag) {
    return findings_of([&](Tik& tik) {
      auto x = tik.input<float>("x", {64});
      tik.launch(Unit::vector, 1, [&](Core& core) {
        const auto sync = core.compiler_sync();
        auto t = core.ub<float>("t", {64});
        core.data_move(t, x, {.burst = 8});
        if (with_flag) hand_over(core, Pipe::MTE2, Pipe::V);
        core.vabs(t, t, {});
        core.vadds(t, t, 1, {});
        core.write(t[1], core.read(t[0]));
        core.vmuls(t, t, 2, {});
      });
    });
  };
  EXPECT_THAT(program(true), testing::IsEmpty());
  EXPECT_THAT(program(false),
              testing::Contains(Is{Kind::race, {"V after MTE2"}, {"data_move", "vabs"}}));
}

TEST(CompilerSync, OrdersNothingOnACubeCore) {
  const Findings findings = findings_of(Unit::cube, [](Core& core) {
    const auto sync = core.compiler_sync();
    auto t = core.l1<half>("t", {256});
    core.fill(t, 0, {.repeat = 16});
    core.fill(t, 1, {.repeat = 16});
  });
  EXPECT_THAT(findings, testing::ElementsAre(Is{Kind::race}));
}

TEST(CompilerSync, CostsAsMuchAsTheBarriersThatItAdds) {
  const auto cycles = [](bool by_hand) {
    const auto kernel = [&](Tik& tik) {
      tik.launch(Unit::vector, 1, [&](Core& core) {
        const auto sync = core.manual_sync();
        auto t = core.ub<float>("t", {4096});
        core.vector_dup(t, 1, {.repeat = 64});
        for (int i = 0; i < 20; ++i) {
          if (by_hand) core.pipe_barrier(Pipe::V);
          core.vadds(t, t, 1, {.repeat = 64});
        }
      });
    };
    const Report report = run_on("910b3", kernel, {.auto_sync = !by_hand}).report;
    EXPECT_THAT(report.findings, testing::IsEmpty());
    return report.timing->cycles;
  };
  EXPECT_EQ(cycles(false), cycles(true));
}

TEST(CounterMode, CoversExactlyItsCountAndReductionsTakeAnOrder) {
  const Result result = run_on("910b3", [](Tik& tik) {
    auto x = tik.input<float>("x", {20'000}, counting());
    auto y = tik.output<float>("y", {8});
    tik.launch(Unit::vector, 1, [&](Core& core) {
      auto t = core.ub<float>("t", {20'000});
      auto most = core.ub<float>("most", {320});
      core.data_move(t, x, {.burst = 2500});
      core.vector_dup(most, 0, {.repeat = 5});
      core.vmuls(t, t, -1, {.mask = Mask::total(19'999)});
      core.vcmin(most, t, {.mask = Mask::total(20'000), .order = ReduceOrder::only_value});
      core.data_move(y, most[312], {.burst = 1});
    });
  });
  EXPECT_THAT(result.report.findings, testing::IsEmpty());
  // The last repeat has 32 lanes, of which the very last kept its sign.
  EXPECT_THAT(result.outputs.at("y").to_doubles(),
              testing::ElementsAre(-19'998, 0, 0, 0, 0, 0, 0, 0));
}

}  // namespace
}  // namespace tiksim::test
