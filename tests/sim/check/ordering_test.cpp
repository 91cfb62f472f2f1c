// Races and flags, inside a core and between cores.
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

/// Each block stores its number, and then reads its neighbour's.
Result pass_to_neighbour(Index blocks, const std::function<void(Core&)>& between,
                         std::string_view chip = "910b3") {
  return run_on(chip, [&](Tik& tik) {
    auto mail = tik.workspace<float>("mail", {blocks, 8}, {.zeroed = true});
    auto y = tik.output<float>("y", {blocks, 8});
    tik.launch(Unit::vector, blocks, [&](Core& core) {
      const Index block = core.block_idx();
      auto t = core.ub<float>("t", {8});
      core.vector_dup(t, block, {.mask = 8});
      core.data_move(mail(block), t, {});
      between(core);
      core.data_move(t, mail((block + 1) % blocks), {});
      core.data_move(y(block), t, {});
    });
  });
}

TEST(BlockBarrier, OrdersBlocksAndDeliversTheirValues) {
  for (const char* chip : {"910a", "910b3"}) {
    const Result result = pass_to_neighbour(4, [](Core& core) { core.block_barrier(); }, chip);
    EXPECT_THAT(result.report.findings, IsEmpty());
    for (Index block = 0; block < 4; ++block) {
      EXPECT_EQ(result.outputs.at("y").get(8 * block), (block + 1) % 4);
    }
  }
  EXPECT_THAT(pass_to_neighbour(4, [](Core&) {}).report.findings,
              Contains(Is{Kind::race, {"mail", "block_barrier"}}));
}

TEST(BlockBarrier, DeadlocksWhereABlockCannotReachIt) {
  const auto all_but = [](Index absent) {
    return [=](Core& core) {
      if (core.block_idx() != absent) core.block_barrier();
    };
  };
  for (const Index absent : {0, 2}) {
    EXPECT_THAT(pass_to_neighbour(4, all_but(absent)).report.findings,
                Contains(Is{Kind::deadlock}));
  }
  EXPECT_THAT(pass_to_neighbour(41, all_but(-1)).report.findings,
              ElementsAre(Is{Kind::deadlock, {"at most 40 blocks"}}));
}

TEST(CrossCore, AFlagOrdersTheCubeAndItsVectorCoresOnlyAfterThePipeThatItNames) {
  const auto pipeline = [](Pipe set_after) {
    return run_on("910b3", [=](Tik& tik) {
      auto product = tik.workspace<float>("product", {2, 8, 16});
      auto y = tik.output<float>("y", {2, 8, 16});
      tik.launch_mixed(
          1,
          [&](Core& cube) {
            auto a = cube.l0a<half>("a", {16, 16});
            auto b = cube.l0b<half>("b", {16, 16});
            auto sum = cube.l0c<float>("sum", {16, 16});
            cube.fill(a, 2, {});
            cube.fill(b, 3, {});
            cube.mmad(sum, a, b, {});
            cube.fixpipe(product, sum, {});
            cube.cross_core_set(CrossCore::cube_vector, set_after, 5);
          },
          [&](Core& vector) {
            auto t = vector.ub<float>("t", {8, 16});
            vector.cross_core_wait(5);
            vector.data_move(t, product(vector.sub_block_idx()), {.burst = 16});
            vector.data_move(y(vector.sub_block_idx()), t, {.burst = 16});
          });
    });
  };
  const Result ordered = pipeline(FIX);
  EXPECT_THAT(ordered.report.findings, IsEmpty());
  EXPECT_THAT(ordered.outputs.at("y").to_doubles(), testing::Each(96));
  EXPECT_THAT(pipeline(M).report.findings,
              ElementsAre(Is{Kind::race,
                             {"cross_core_set(CrossCore::cube_vector, FIX, id)"},
                             {"fixpipe", "data_move(t"}}));
}

TEST(CrossCore, TheMendForAScalarStoreToTheCubeWorks) {
  const auto pass = [](bool signals, bool flags) {
    return findings_of([=](Tik& tik) {
      auto mail = tik.workspace<float>("mail", {16}, {.zeroed = true});
      tik.launch_mixed(
          1,
          [&](Core& cube) {
            if (signals) cube.cross_core_wait(0);
            cube.read(mail[0]);
          },
          [&](Core& vector) {
            if (vector.sub_block_idx() == 0) vector.write(mail[0], 1);
            if (flags) hand_over(vector, S, MTE3);
            if (signals) vector.cross_core_set(CrossCore::cube_vector, MTE3, 0);
          });
    });
  };
  const Is mend{Kind::race,
                {"cube_vector, MTE3, id) after the write, behind a flag from S to MTE3"}};
  EXPECT_THAT(pass(false, false), ElementsAre(mend));
  EXPECT_THAT(pass(true, false), ElementsAre(mend));
  EXPECT_THAT(pass(true, true), IsEmpty());
}

TEST(CrossCore, AProducerThatRunsAheadIsToldToWaitForTheReader) {
  const auto kernel = [](Tik& tik) {
    auto slot = tik.workspace<float>("slot", {8});
    tik.launch_mixed(
        1,
        [&](Core& cube) {
          for (Index i = 0; i < 2; ++i) {
            cube.data_move(slot, cube.l1<float>("t", {8}), {});
            cube.cross_core_set(CrossCore::cube_vector, MTE3, 0);
          }
        },
        [&](Core& vector) {
          for (Index i = 0; i < 2; ++i) {
            vector.cross_core_wait(0);
            vector.data_move(vector.ub<float>("t", {8}), slot, {});
          }
        });
  };
  EXPECT_THAT(findings_of(kernel), ElementsAre(Is{Kind::race, {"MTE2, id) after the read"}}));
}

TEST(CrossCore, BothVectorCoresRunTheSameBody) {
  const auto kernel = [](Tik& tik) {
    auto y = tik.workspace<float>("y", {8});
    tik.launch_mixed(
        1, [](Core&) {}, [&](Core& core) { core.data_move(y, core.ub<float>("t", {8}), {}); });
  };
  EXPECT_THAT(findings_of(kernel), ElementsAre(Is{Kind::race, {"sub_block_idx", "vector_pair"}}));
}

TEST(CrossCore, TheCubeNeedsASetFromBothVectorCores) {
  const auto kernel = [](Tik& tik) {
    tik.launch_mixed(
        1, [](Core& cube) { cube.cross_core_wait(3); },
        [](Core& vector) {
          if (vector.sub_block_idx() == 0) vector.cross_core_set(CrossCore::cube_vector, MTE3, 3);
        });
  };
  EXPECT_THAT(findings_of(kernel), ElementsAre(Is{Kind::deadlock, {"flag 3", "only 1 of 2"}}));
}

}  // namespace
}  // namespace tiksim::test
