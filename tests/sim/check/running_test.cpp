// How a kernel is run: loops and scopes, threads, timing alone, the host's steps, and failures.
#include "sim/check/findings.hpp"

namespace tiksim::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

TEST(Loops, IterationsTakeTurnsAmongCopiesAndScopesGiveTheirSpaceBack) {
  std::vector<Index> addresses;
  const Result result = run_on("910b3", [&](Tik& tik) {
    tik.launch(Unit::vector, 1, [&](Core& core) {
      auto kept = core.ub<float>("kept", {1});
      core.for_range(0, 5, {.thread_num = 2}, [&](Index) {
        auto tile = core.ub<float>("tile", {64});
        addresses.push_back(tile.address());
      });
      addresses.push_back(core.ub<float>("later", {64}).address());
    });
  });
  EXPECT_THAT(addresses, ElementsAre(32, 288, 32, 288, 32, 32));
  EXPECT_EQ(result.report.buffers[Buffer::UB].peak_bytes, 32 + 2 * 256);
}

/// More blocks than cores add random rows into one, where the order of rounding shows.
void sum_of_rows(Tik& tik) {
  auto x = tik.input<float>("x", {100, 64});
  auto y = tik.output<float>("y", {64}, {.zeroed = true});
  tik.launch(Unit::vector, 100, [&](Core& core) {
    auto row = core.ub<float>("row", {64});
    core.data_move(row, x(core.block_idx()), {.burst = 8});
    core.vexp(row, row, {});
    core.set_atomic_add(Atomic::f32);
    core.data_move(y, row, {.burst = 8});
    core.set_atomic_add(Atomic::off);
  });
}

TEST(Threads, GiveTheSameBitsAndTheSameReport) {
  const Result alone = run_on("910b3", sum_of_rows);
  EXPECT_THAT(alone.report.findings, IsEmpty());
  for (const int threads : {1, 2, 5}) {
    const Result shared = run_on("910b3", sum_of_rows, {.threads = threads});
    EXPECT_TRUE(shared.outputs == alone.outputs);
    EXPECT_EQ(to_json(shared.report), to_json(alone.report));
  }
  EXPECT_FALSE(run_on("910b3", sum_of_rows, {.seed = 1}).outputs == alone.outputs);
}

TEST(Threads, GiveTheSameFindings) {
  const auto kernel = [](Tik& tik) {
    auto y = tik.output<float>("y", {64, 8});
    tik.launch(Unit::vector, 60, [&](Core& core) {
      auto t = core.ub<float>("t", {64});
      core.vector_dup(t, 1, {.repeat = core.block_idx() % 7 == 6 ? 2 : 1});
      core.data_move(y(core.block_idx()), t, {});
      if (core.block_idx() == 50) throw std::runtime_error("block 50");
    });
  };
  const Report alone = run_on("910b3", kernel).report;
  EXPECT_THAT(alone.findings, ElementsAre(Is{Kind::out_of_bounds}, Is{Kind::crash, {"block 50"}}));
  EXPECT_EQ(to_json(run_on("910b3", kernel, {.threads = 3}).report), to_json(alone));
}

/// Copies as many rows as an input says, scaled by a computed value, which `peeks` branches on.
auto steered(bool peeks) {
  return [=](Tik& tik) {
    auto count = tik.input<std::int32_t>("count", {8}, all(3));
    auto x = tik.input<float>("x", {8, 64});
    auto y = tik.output<float>("y", {8, 64}, {.zeroed = true});
    tik.launch(Unit::vector, 1, [&](Core& core) {
      auto count_ub = core.ub<std::int32_t>("count_ub", {8});
      auto row = core.ub<float>("row", {64});
      core.data_move(count_ub, count, {});
      for (Index i = 0, rows = core.read(count_ub); i < rows; ++i) {
        core.data_move(row, x(i), {.burst = 8});
        core.vabs(row, row, {});
        const Scalar<float> first = core.read(row);
        if (peeks && first.value() < 0) continue;
        core.vmuls(row, row, first, {});
        core.data_move(y(i), row, {.burst = 8});
      }
    });
  };
}

TEST(TimingOnly, FollowsIndicesAndGivesTheSameCycles) {
  const Result skipped = run_on("910b3", steered(false), {.timing_only = true});
  EXPECT_THAT(skipped.report.findings, IsEmpty());
  EXPECT_THAT(skipped.outputs, IsEmpty());
  EXPECT_EQ(skipped.report.instructions.at(Op::vmuls), 3);
  EXPECT_EQ(skipped.report.timing->cycles, run_on("910b3", steered(false)).report.timing->cycles);
}

TEST(TimingOnly, NeverMakesUpASkippedValue) {
  EXPECT_THAT(findings_of(steered(true)), IsEmpty());
  EXPECT_THAT([] { run_on("910b3", steered(true), {.timing_only = true}); },
              ThrowsMessage<RequestError>(HasSubstr("--timing-only")));
}

TEST(Suppression, CountsWhatItHidesInARunOrAScope) {
  const auto kernel = [](Tik& tik) {
    tik.launch(Unit::vector, 1, [&](Core& core) {
      auto t = core.ub<float>("t", {64});
      {
        const auto known = core.suppress(Kind::out_of_bounds);
        core.vector_dup(t, 1, {.repeat = 2});
      }
      core.vector_dup(t, 1, {.repeat = 3});
    });
  };
  const Report scoped = run_on("910b3", kernel).report;
  EXPECT_THAT(scoped.findings, ElementsAre(Is{Kind::out_of_bounds, {}, {".repeat = 3"}}));
  EXPECT_EQ(scoped.suppressed.at(Kind::out_of_bounds), 1);

  const Report whole = run_on("910b3", kernel, {.suppress = {Kind::out_of_bounds}}).report;
  EXPECT_TRUE(whole.passed());
  EXPECT_EQ(whole.suppressed.at(Kind::out_of_bounds), 2);
  EXPECT_THAT(to_text(whole), HasSubstr("uppressed"));
  EXPECT_THROW(run_on("910b3", kernel, {.suppress = {Kind::deadlock}}), RequestError);
}

TEST(Launches, FollowEachOtherThroughGm) {
  const Result result = run_on("910b3", [](Tik& tik) {
    auto y = tik.inout<float>("y", {2, 8}, all(1));
    for (const Index shift : {0, 1, 0}) {
      tik.launch(Unit::vector, 2, [&](Core& core) {
        const Gm<float> row = y((core.block_idx() + shift) % 2);
        auto t = core.ub<float>("t", {8});
        core.data_move(t, row, {});
        core.vmuls(t, t, 2, {.mask = 8});
        core.data_move(row, t, {});
      });
    }
  });
  EXPECT_THAT(result.report.findings, IsEmpty());
  EXPECT_EQ(result.report.launches, 3);
  EXPECT_THAT(result.outputs.at("y").to_doubles(), Each(8));
}

TEST(HostSteps, AreListedAndDoNotLaunderUndefinedBytes) {
  const auto unpack = [](Index first) {
    return run_on("910b3", [=](Tik& tik) {
      auto packed = tik.workspace<float>("packed", {16});
      auto y = tik.output<float>("y", {8});
      tik.launch(Unit::vector, 1, [&](Core& core) {
        auto t = core.ub<float>("t", {8});
        core.vector_dup(t, 5, {.mask = 8});
        core.data_move(packed, t, {});
      });
      tik.host_step("unpack y", {.reads = {packed}, .writes = {y}}, [&] {
        for (Index i = 0; i < 8; ++i) tik.writable(y).set(i, tik.values(packed).get(first + i));
      });
    });
  };
  const Result whole = unpack(0);
  EXPECT_THAT(whole.report.findings, IsEmpty());
  EXPECT_THAT(whole.report.kernel.host_steps, ElementsAre("unpack y"));
  EXPECT_THAT(whole.outputs.at("y").to_doubles(), Each(5));
  EXPECT_THAT(unpack(1).report.findings, ElementsAre(Is{Kind::unwritten_output, {"y[7]"}}));
}

TEST(Verification, CountsAndLocatesMismatchesAndANanIsOne) {
  const Result result = run_on("910b3", [](Tik& tik) {
    auto y = tik.output<float>("y", {2, 3}, {.zeroed = true});
    tik.reference(y, {.absolute = 0.5}, [] {
      return std::vector<double>{0, 0.4, 2, 0, std::numeric_limits<double>::quiet_NaN(), 0};
    });
  });
  EXPECT_EQ(result.report.verified, false);
  const Comparison& y = result.report.comparisons.at(0);
  ASSERT_EQ(y.mismatches, 2);
  EXPECT_EQ(y.first[0].index, (Shape{0, 2}));
  EXPECT_EQ(y.first[1].index, (Shape{1, 1}));
}

TEST(Explain, CountsTheAtomicAddsThatItLeavesOut) {
  const auto kernel = [](Tik& tik) {
    auto y = tik.output<float>("y", {8}, {.zeroed = true});
    tik.launch(Unit::vector, 5, [&](Core& core) {
      auto t = core.ub<float>("t", {8});
      core.vector_dup(t, 1, {.mask = 8});
      core.set_atomic_add(Atomic::f32);
      core.data_move(y, t, {});
    });
  };
  EXPECT_THAT(run_on("910b3", kernel, {.explain = "y[0]"}).report.explanation.back().description,
              testing::HasSubstr("built on by 4 more steps"));
}

TEST(Explain, FollowsAnElementBackToItsInputs) {
  const Report report = run_on("910b3", steered(false), {.explain = "y[2,5]"}).report;
  std::vector<std::string> lines;
  for (const ExplainStep& step : report.explanation) {
    if (!step.location) continue;
    lines.push_back(source_at(*step.location));
    EXPECT_EQ(step.location->block, 0);
    EXPECT_EQ(step.location->execution, 2);
  }
  EXPECT_THAT(lines, ElementsAre(HasSubstr("data_move(y"), HasSubstr("vmuls"), HasSubstr("vabs"),
                                 HasSubstr("data_move(row")));
  EXPECT_EQ(report.explanation.back().element, "x[2, 5]");
  EXPECT_THROW(run_on("910b3", steered(false), {.explain = "y[8,0]"}), RequestError);
}

TEST(Print, ShowsATensorWithItsLine) {
  const Result result = run_on("910b3", [](Tik& tik) {
    tik.launch(Unit::vector, 1, [](Core& core) {
      auto t = core.ub<float>("t", {8});
      core.vector_dup(t, 1.5, {.mask = 2});
      core.print(t, 3);
    });
  });
  ASSERT_EQ(result.report.printed.size(), 1);
  EXPECT_THAT(result.report.printed[0].text, HasSubstr("1.5 1.5 ?"));
  EXPECT_THAT(source_at(result.report.printed[0].location), HasSubstr("core.print"));
}

TEST(Failures, AnEndlessLoopIsATimeout) {
  const auto kernel = [](Tik& tik) {
    tik.launch(Unit::vector, 1, [](Core& core) {
      while (true) core.scalar_work(1);
    });
  };
  const Report report = run_on("910b3", kernel, {.max_instructions = 1000}).report;
  EXPECT_THAT(report.findings, ElementsAre(Is{Kind::timeout, {"1,000"}, {"scalar_work"}}));
  EXPECT_FALSE(report.timing);
}

TEST(Failures, AnExceptionOnAnyCoreIsACrash) {
  const auto kernel = [](Tik& tik) {
    tik.launch_mixed(
        1, [](Core& cube) { cube.cross_core_wait(0); },
        [](Core& vector) {
          if (vector.sub_block_idx() == 1) throw std::out_of_range("no such tile");
          vector.cross_core_wait(1);
        });
  };
  EXPECT_THAT(findings_of(kernel), Contains(Is{Kind::crash, {"vector 1", "no such tile"}}));
}

}  // namespace
}  // namespace tiksim::test
