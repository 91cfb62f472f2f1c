// Races: found to the byte, and how they are reported.
#include "sim/check/findings.hpp"

namespace tiksim::test {
namespace {

using enum Pipe;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

/// A random program on a few rows of UB, with a model of its ordering that knows no clocks: a graph
/// whose edges are flags and barriers.
class RandomProgram {
 public:
  struct Step {
    Pipe pipe;
    Index row;
    bool writes;
    std::vector<Pipe> waits_for = {};  ///< Its own pipe stands for a barrier.
  };

  explicit RandomProgram(std::uint64_t seed) {
    Random random(seed);
    const auto any_pipe = [&] { return std::array{MTE2, V, MTE3}[random.integer(0, 2)]; };
    for (Index i = 0; i < kSteps; ++i) {
      const Pipe pipe = any_pipe();
      const bool writes = pipe == MTE2 || (pipe == V && random.integer(0, 1) == 1);
      steps.push_back({pipe, random.integer(0, kRows - 1), writes});
      if (random.integer(0, 3) == 0) steps.back().waits_for.push_back(any_pipe());
      while (const auto earlier = unordered_conflict()) {
        steps.back().waits_for.push_back(steps[*earlier].pipe);
      }
    }
  }

  /// The earlier step of some conflict that nothing orders.
  std::optional<std::size_t> unordered_conflict() const {
    PerPipe<std::set<std::size_t>> issued;
    PerPipe<std::set<std::size_t>> finished;  // As far as the next step of each pipe can tell.
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const Step& step = steps[i];
      for (const Pipe from : step.waits_for) {
        for (const std::set<std::size_t>& known : {issued[from], finished[from]}) {
          finished[step.pipe].insert(known.begin(), known.end());
        }
      }
      for (std::size_t j = i; j-- > 0;) {
        const bool conflicts = steps[j].row == step.row && (steps[j].writes || step.writes);
        if (conflicts && !finished[step.pipe].contains(j)) return j;
      }
      issued[step.pipe].insert(i);
    }
    return std::nullopt;
  }

  Findings findings() const {
    const auto kernel = [&](Tik& tik) {
      auto x = tik.input<float>("x", {64});
      auto sink = tik.workspace<float>("sink", {kSteps, 64});
      tik.launch(Unit::vector, 1, [&](Core& core) {
        const auto manual = core.manual_sync();
        auto rows = core.ub<float>("rows", {kRows, 64});
        auto results = core.ub<float>("results", {kSteps, 64});
        for (Index i = 0; const auto& [pipe, row, writes, waits_for] : steps) {
          for (const Pipe from : waits_for) {
            from == pipe ? core.pipe_barrier(pipe) : hand_over(core, from, pipe);
          }
          if (pipe == MTE2) core.data_move(rows(row), x, {.burst = 8});
          if (pipe == V && writes) core.vector_dup(rows(row), 1, {});
          if (pipe == V && !writes) core.vabs(results(i), rows(row), {});
          if (pipe == MTE3) core.data_move(sink(i), rows(row), {.burst = 8});
          ++i;
        }
      });
    };
    static const RunOptions options;
    return run({"random", kernel}, options).report.findings;
  }

  std::vector<Step> steps;

 private:
  static constexpr Index kSteps = 20;
  static constexpr Index kRows = 3;
};

TEST(RaceProperty, DeletingANecessaryFlagPairAlwaysGivesARaceAndNothingElseDoes) {
  Index necessary = 0;
  Index needless = 0;
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    const RandomProgram correct(seed);
    ASSERT_THAT(correct.findings(), IsEmpty()) << "seed " << seed;
    for (std::size_t step = 0; step < correct.steps.size(); ++step) {
      for (Index wait = 0; wait < std::ssize(correct.steps[step].waits_for); ++wait) {
        SCOPED_TRACE(testing::Message() << "seed " << seed << ", step " << step);
        RandomProgram cut = correct;
        cut.steps[step].waits_for.erase(cut.steps[step].waits_for.begin() + wait);
        if (cut.unordered_conflict()) {
          ++necessary;
          ASSERT_THAT(cut.findings(), Contains(Is{Kind::race}));
        } else {
          ++needless;
          ASSERT_THAT(cut.findings(), IsEmpty());
        }
      }
    }
  }
  EXPECT_GT(necessary, 200);
  EXPECT_GT(needless, 20);
}

TEST(Race, IsExactToTheByteUnderMasks) {
  constexpr std::uint64_t kEven = 0x5555'5555'5555'5555;
  const auto two_writes = [](std::uint64_t second) {
    return findings_of(Unit::vector, [=](Core& core) {
      const auto manual = core.manual_sync();
      auto t = core.ub<float>("t", {64});
      core.vector_dup(t, 1, {.mask = {0, kEven}});
      core.vector_dup(t, 2, {.mask = {0, second}});
    });
  };
  EXPECT_THAT(two_writes(~kEven), IsEmpty());
  EXPECT_THAT(two_writes(~kEven | 1U << 6U),
              ElementsAre(Is{Kind::race, {"write after write on t[6]", "bytes 24 to 28"}}));
}

TEST(Race, IsExactToTheByteUnderStrides) {
  const auto interleaved = [](Index second_offset) {
    return findings_of([=](Tik& tik) {
      auto y = tik.workspace<float>("y", {10, 8});
      tik.launch(Unit::vector, 2, [&](Core& core) {
        auto t = core.ub<float>("t", {4, 8});
        core.data_move(y(core.block_idx() * second_offset), t, {.nburst = 4, .dst_stride = 1});
      });
    });
  };
  EXPECT_THAT(interleaved(1), IsEmpty());
  EXPECT_THAT(interleaved(2), ElementsAre(Is{Kind::race, {"y[2, 0..7]", "block 0", "block 1"}}));
}

/// Whether MTE2 comes after an mmad, by way of a strided load from L1 whose source it overwrites.
bool is_ordered_by_overwriting(Index first, Index fractals, Index loads_between) {
  const Findings findings = findings_of(Unit::cube, [&](Core& core) {
    const auto tile = core.l1<half>("tile", {8, 256});
    const auto a = core.l0a<half>("a", {4, 256});
    const auto b = core.l0b<half>("b", {256});
    const auto c = core.l0c<float>("c", {256});
    const auto other = core.l1<half>("other", {256});
    const auto result = core.l1<half>("result", {256});
    {
      const auto manual = core.manual_sync();
      core.mmad(c, a, b, {});
    }
    core.load2d(a, tile, {.index = 1, .repeat = 3, .src_stride = 2});
    for (Index i = 0; i < loads_between; ++i) core.load2d(a(3), other, {});
    core.fill(tile(first), 0, {.repeat = 16 * fractals});
    const auto manual = core.manual_sync();
    hand_over(core, MTE2, FIX);
    core.fixpipe(result, c, {.layout = FixLayout::nz});
  });
  return findings.empty();
}

TEST(AutomaticSync, AWriteToL1WaitsForJustTheLoadsThatReadItsBytes) {
  for (const Index loads_between : {0, 300}) {
    EXPECT_TRUE(is_ordered_by_overwriting(0, 8, loads_between));
    EXPECT_TRUE(is_ordered_by_overwriting(3, 1, loads_between));
    EXPECT_FALSE(is_ordered_by_overwriting(2, 1, loads_between));
    EXPECT_FALSE(is_ordered_by_overwriting(6, 2, loads_between));
  }
}

TEST(Race, RepeatsFromOneLineAreFolded) {
  const Findings findings = findings_of(Unit::vector, [](Core& core) {
    const auto manual = core.manual_sync();
    auto t = core.ub<float>("t", {64});
    for (Index i = 0; i < 10; ++i) core.vector_dup(t, 1, {});
  });
  ASSERT_THAT(findings, ElementsAre(Is{Kind::race}));
  EXPECT_EQ(findings[0].count, 9);
}

TEST(Race, LeadsThroughAHelperToTheKernelsLine) {
  const auto clear = [](Core& core, Ub<> tensor, Source at = Source::current()) {
    const auto frame = core.frame(at);
    core.vector_dup(tensor, 0, {});
  };
  const Findings findings = findings_of(Unit::vector, [&](Core& core) {
    const auto manual = core.manual_sync();
    auto t = core.ub<float>("t", {64});
    clear(core, t);  // first
    clear(core, t);  // second
  });
  ASSERT_THAT(findings, ElementsAre(Is{Kind::race, {}, {"// first", "// second"}}));
  EXPECT_EQ(findings[0].locations[0].calls.size(), 1);
}

TEST(Race, SaysWhenTheBytesWereAnotherTensors) {
  const auto block = [](Core& core) {
    const auto manual = core.manual_sync();
    core.vector_dup(core.ub<float>("old", {64}), 1, {});
    core.vector_dup(core.ub<float>("fresh", {64}), 2, {});
  };
  EXPECT_THAT(findings_of(Unit::vector, block),
              ElementsAre(Is{Kind::race, {"an earlier tensor, whose bytes fresh has taken over"}}));
}

TEST(Race, TheCubeOrdersOnlyMmadsOfTenTilesOrMore) {
  const auto chain = [](Index m, Index n) {
    return findings_of(Unit::cube, [=](Core& core) {
      auto a = core.l0a<half>("a", {m, 16});
      auto b = core.l0b<half>("b", {16, n});
      auto sum = core.l0c<float>("sum", {m, n});
      const auto manual = core.manual_sync();
      for (const bool more : {false, true}) core.mmad(sum, a, b, {m, 16, n, more});
    });
  };
  EXPECT_THAT(chain(32, 80), IsEmpty());
  EXPECT_THAT(chain(48, 48), ElementsAre(Is{Kind::race, {"pipe_barrier(M)", ">= 10"}}));
}

}  // namespace
}  // namespace tiksim::test
