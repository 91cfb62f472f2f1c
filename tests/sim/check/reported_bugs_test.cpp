// Bugs that authors of Ascend kernels have reported, each reduced to a faulty kernel and a control.
#include "sim/check/findings.hpp"

namespace tiksim::test {
namespace {

using enum Pipe;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

/// The source lines on the way to an output element, nearest first.
std::vector<std::string> lines_behind(const std::function<void(Tik&)>& kernel,
                                      const std::string& element) {
  std::vector<std::string> lines;
  for (const ExplainStep& step : run_on("910b3", kernel, {.explain = element}).report.explanation) {
    if (step.location) lines.push_back(source_at(*step.location) + " | " + step.description);
  }
  return lines;
}

TEST(ReportedBug, BarrierUsedAsAFenceBetweenPipes) {
  const auto gather = [](bool flags) {
    return findings_of([=](Tik& tik) {
      auto indices = tik.input<std::int32_t>("indices", {8}, counting());
      auto table = tik.input<float>("table", {8, 8});
      auto y = tik.output<float>("y", {2, 8});
      tik.launch(Unit::vector, 1, [&](Core& core) {
        const auto manual = core.manual_sync();
        const auto order = [&](Pipe from, Pipe to) {
          flags ? hand_over(core, from, to) : core.pipe_barrier(from);
        };
        auto idx = core.ub<std::int32_t>("idx", {8});
        auto slot = core.ub<float>("slot", {8});
        core.data_move(idx, indices, {});
        order(MTE2, S);
        for (const Index i : {0, 1}) {
          const Index row = core.read(idx[i]);
          core.data_move(slot, table(row), {});
          order(MTE2, MTE3);
          core.data_move(y(i), slot, {});
          order(MTE3, MTE2);
        }
      });
    });
  };
  EXPECT_THAT(gather(true), IsEmpty());
  EXPECT_THAT(
      gather(false),
      UnorderedElementsAre(
          Is{Kind::race,
             {"read after write on idx", "pipe_barrier(MTE2) orders only", "set_flag(MTE2, S"},
             {"data_move(idx", "core.read("}},
          Is{Kind::race, {"read after write on slot", "set_flag(MTE2, MTE3"}},
          Is{Kind::race, {"write after read on slot", "set_flag(MTE3, MTE2"}}));
}

TEST(ReportedBug, VectorBarrierOnOneBranchOnly) {
  const auto branch = [](Index n) {
    return findings_of(Unit::vector, [=](Core& core) {
      const auto manual = core.manual_sync();
      auto t = core.ub<float>("t", {4, 64});
      core.vector_dup(t(0), 1, {});
      if (n > 0) {
        core.vector_dup(t(1), 2, {});
        core.pipe_barrier(V);
        core.vadd(t(2), t(1), t(1), {});
      }
      core.vadd(t(3), t(0), t(0), {});
    });
  };
  EXPECT_THAT(branch(1), IsEmpty());
  EXPECT_THAT(branch(0), ElementsAre(Is{Kind::race,
                                        {"read after write", "pipe_barrier(V)"},
                                        {"vector_dup(t(0)", "vadd(t(3)"}}));
}

TEST(ReportedBug, SetsAndWaitsUnbalancedByABranch) {
  const auto loop = [](Index valid) {
    return findings_of([=](Tik& tik) {
      auto x = tik.input<float>("x", {4, 64});
      tik.launch(Unit::vector, 1, [&](Core& core) {
        const auto manual = core.manual_sync();
        auto t = core.ub<float>("t", {64});
        core.set_flag(V, MTE2, 0);
        for (Index i = 0; i < 4; ++i) {
          core.wait_flag(V, MTE2, 0);  // always
          if (i >= valid) continue;
          core.data_move(t, x(i), {.burst = 8});
          hand_over(core, MTE2, V);
          core.vabs(t, t, {});
          core.set_flag(V, MTE2, 0);  // sometimes
        }
        core.wait_flag(V, MTE2, 0);
      });
    });
  };
  EXPECT_THAT(loop(4), IsEmpty());
  const Findings findings = loop(2);
  ASSERT_THAT(findings,
              ElementsAre(Is{Kind::deadlock, {"MTE2", "3 sets"}, {"// always", "// sometimes"}}));
  EXPECT_EQ(findings[0].locations[0].execution, 3);
  EXPECT_EQ(findings[0].locations[1].execution, 1);
}

TEST(ReportedBug, MoreThanFifteenPendingCrossCoreSets) {
  const auto experts = [](Index sets_per_id) {
    return findings_of([=](Tik& tik) {
      tik.launch_mixed(
          1,
          [&](Core& cube) {
            for (Index i = 0; i < 32; ++i) cube.cross_core_wait(i / sets_per_id);
          },
          [&](Core& vector) {
            for (Index i = 0; i < 32; ++i) {
              vector.cross_core_set(CrossCore::cube_vector, MTE3, i / sets_per_id);
            }
          });
    });
  };
  EXPECT_THAT(experts(15), IsEmpty());
  EXPECT_THAT(experts(32),
              ElementsAre(Is{Kind::flag_overflow, {"32 pending", "15"}, {"cross_core_set"}}));
}

TEST(ReportedBug, DoubleBufferingOverflowsUb) {
  const auto buffered = [](Index copies) {
    return findings_of(Unit::vector, [=](Core& core) {
      core.for_range(0, 4, {.thread_num = copies}, [&](Index) {
        auto tile = core.ub<float>("tile", {48'000});
        core.vector_dup(tile, 0, {});
      });
    });
  };
  EXPECT_THAT(buffered(1), IsEmpty());
  EXPECT_THAT(buffered(2),
              ElementsAre(Is{Kind::capacity, {"384,000", "196,", "tile"}, {"ub<float>(\"tile"}}));
}

TEST(ReportedBug, TileInALibrarysScratchArea) {
  const auto placed = [](Index address) {
    return findings_of(Unit::vector, [=](Core& core) {
      auto scratch = core.ub<float>("scratch", {1024}, {.address = 184 * 1024});
      auto tile = core.ub<float>("tile", {1024}, {.address = address});
      core.vector_dup(tile, 1, {});
      core.vector_dup(scratch, 2, {});
    });
  };
  EXPECT_THAT(placed(180 * 1024), IsEmpty());
  EXPECT_THAT(placed(184 * 1024), ElementsAre(Is{Kind::overlap, {"tile", "scratch"}}));
}

TEST(ReportedBug, TileInARangeThatTheChipFileReserves) {
  const auto ending_at = [](Index kib) {
    const auto kernel = [=](Tik& tik) {
      tik.launch(Unit::vector, 1, [=](Core& core) {
        auto tile = core.ub<float>("tile", {1024}, {.address = (kib - 4) * 1024});
      });
    };
    const Chip chip = load_chip("910b1", {{"reserved.ub_kib", "8"}});
    return run({"test", kernel}, {.chip = chip}).report.findings;
  };
  EXPECT_THAT(ending_at(184), IsEmpty());
  EXPECT_THAT(ending_at(188), ElementsAre(Is{Kind::overlap, {"tile", "reserved", "188,416"}}));
}

TEST(ReportedBug, OperandOverflowsL0b) {
  const auto load = [](Index n) {
    return findings_of(Unit::cube, [=](Core& core) {
      auto b = core.l0b<half>("b", {128, n});
      core.fill(b, 0, {.repeat = 8});
    });
  };
  EXPECT_THAT(load(128), IsEmpty());
  EXPECT_THAT(load(512), ElementsAre(Is{Kind::capacity, {"L0B", "131,072", "65,536"}}));
}

TEST(ReportedBug, PlainCopyDropsTheTail) {
  const auto relu = [](bool byte_exact) {
    return findings_of([=](Tik& tik) {
      auto x = tik.input<half>("x", {100});
      auto out = tik.output<half>("out", {100});
      tik.launch(Unit::vector, 1, [&](Core& core) {
        auto t = core.ub<half>("t", {112});
        const auto copy = [&](const Operand& to, const Operand& from) {
          if (byte_exact) return core.data_move_pad(to, from, {.burst = 200});
          core.data_move(to, from, {.burst = 100 / 16});
        };
        copy(t, x);
        core.vrelu(t, t, {.mask = 100});
        copy(out, t);
      });
    });
  };
  EXPECT_THAT(relu(true), IsEmpty());
  EXPECT_THAT(relu(false), ElementsAre(Is{Kind::unwritten_output, {"out[96..99]"}}));
}

TEST(ReportedBug, TwoCoresShareABlockOfGm) {
  const auto halves = [](bool byte_exact) {
    return findings_of([=](Tik& tik) {
      auto out = tik.output<half>("out", {48});
      tik.launch(Unit::vector, 2, [&](Core& core) {
        auto t = core.ub<half>("t", {32});
        core.vector_dup(t, 1, {.mask = 32});
        if (core.block_idx() == 0 && !byte_exact) return core.data_move(out, t, {.burst = 2});
        core.data_move_pad(out[24 * core.block_idx()], t, {.burst = 48});
      });
    });
  };
  EXPECT_THAT(halves(true), IsEmpty());
  EXPECT_THAT(halves(false), ElementsAre(Is{Kind::race,
                                            {"write after write", "bytes 48 to 64"},
                                            {"data_move(out", "data_move_pad(out"}}));
}

TEST(ReportedBug, ScalarStoresFromSeveralCoresToOneLine) {
  const auto stores = [](Index stride_bytes) {
    return findings_of([=](Tik& tik) {
      auto out = tik.output<std::int32_t>("out", {256}, {.zeroed = true});
      tik.launch(Unit::vector, 16,
                 [&](Core& core) { core.write(out[core.block_idx() * stride_bytes / 4], 1); });
    });
  };
  EXPECT_THAT(stores(64), IsEmpty());
  for (const Index stride : {4, 32, 48, 52, 56, 60}) {
    EXPECT_THAT(stores(stride), ElementsAre(Is{Kind::race, {"same 64 B line"}})) << stride;
  }
}

TEST(ReportedBug, EachShortBurstAdvancesAWholeBlockOfUb) {
  const auto row_maxima = [](DataMovePadArgs store) {
    return run_on("910b3", [=](Tik& tik) {
      auto x = tik.input<float>("x", {16, 8}, counting());
      auto y = tik.output<float>("y", {16});
      tik.launch(Unit::vector, 1, [&](Core& core) {
        auto rows = core.ub<float>("rows", {16, 8});
        auto maxima = core.ub<float>("maxima", {16});
        core.data_move(rows, x, {.burst = 16});
        core.vcgmax(maxima, rows, {.repeat = 2});
        core.data_move_pad(y, maxima, store);
      });
    });
  };
  const Result control = row_maxima({.burst = 64});
  EXPECT_THAT(control.report.findings, IsEmpty());
  EXPECT_EQ(control.outputs.at("y").get(1), 15);
  EXPECT_THAT(row_maxima({.nburst = 16, .burst = 4}).report.findings,
              ElementsAre(Is{Kind::out_of_bounds, {"maxima", "64 B", "32 B"}, {"data_move_pad"}}));
}

TEST(ReportedBug, RepeatCountAbove255) {
  const auto subtract = [](const std::vector<Index>& repeats) {
    return findings_of(Unit::vector, [&](Core& core) {
      auto rows = core.ub<float>("rows", {256, 64});
      auto mean = core.ub<float>("mean", {64});
      Index row = 0;
      for (const Index repeat : repeats) {
        core.vsub(rows(row), rows(row), mean, {.repeat = repeat, .src1_rep = 0});
        row += repeat;
      }
    });
  };
  EXPECT_THAT(subtract({255, 1}), IsEmpty());
  EXPECT_THAT(subtract({256}), ElementsAre(Is{Kind::field_range, {"256", "255"}, {"vsub"}}));
}

TEST(ReportedBug, RepeatStrideWrongThroughIntegerDivision) {
  const auto row_maxima = [](Index stride) {
    return [=](Tik& tik) {
      auto x = tik.input<float>("x", {2, 96}, {.generate = [](Array& array, Random&) {
                                  array.set(80, 9);
                                  array.set(100, 5);
                                }});
      auto y = tik.output<float>("y", {2, 2});
      tik.launch(Unit::vector, 1, [&](Core& core) {
        auto rows = core.ub<float>("rows", {2, 96});
        auto best = core.ub<float>("best", {2, 2});
        core.data_move(rows, x, {.burst = 24});
        for (const Index row : {0, 1}) core.vmax(rows(row), rows(row), rows(row, 64), {.mask = 32});
        core.vcmax(best, rows, {.repeat = 2, .src_rep = stride});
        core.data_move_pad(y, best, {.burst = 16});
      });
      tik.reference(y, {.absolute = 1e-6}, [] { return std::vector<double>{9, 0, 5, 0}; });
    };
  };
  EXPECT_TRUE(run_on("910b3", row_maxima(96 / 8)).report.passed());

  const Report faulty = run_on("910b3", row_maxima(Index{96} / 64 * 8)).report;
  EXPECT_THAT(faulty.findings, IsEmpty());
  ASSERT_EQ(faulty.verified, false);
  EXPECT_EQ(faulty.comparisons[0].first[0].index, (Shape{1, 0}));
  EXPECT_THAT(lines_behind(row_maxima(8), "y[1,0]"),
              Contains(AllOf(HasSubstr("core.vcmax("), HasSubstr("repeat 1"), HasSubstr("0, 64"))));
}

TEST(ReportedBug, HalfPrecisionSumOverflows) {
  const auto sum = [](DType type, std::string_view chip) {
    const auto block = [=](Core& core) {
      auto terms = core.tensor<Buffer::UB>(type, "terms", {64});
      auto total = core.tensor<Buffer::UB>(type, "total", {16});
      core.vector_dup(terms, 2000, {.mask = 64});
      core.vcadd(total, terms, {.mask = 64});
    };
    return findings_of(Unit::vector, block, chip);
  };
  EXPECT_THAT(sum(DType::f32, "910b3"), IsEmpty());
  EXPECT_THAT(sum(DType::f16, "910b3"),
              ElementsAre(Is{Kind::numeric, {"128,000", "65,504", "gives inf"}, {"vcadd"}}));
  EXPECT_THAT(sum(DType::f16, "910a"), ElementsAre(Is{Kind::numeric, {"saturates"}}));
}

TEST(ReportedBug, PaddingOfKIsMultipliedIn) {
  const auto product = [](Index k) {
    return findings_of([=](Tik& tik) {
      auto a = tik.input<half>("a", {16, 72});
      auto c = tik.output<float>("c", {16, 16});
      tik.launch(Unit::cube, 1, [&](Core& core) {
        auto a_l1 = core.l1<half>("a_l1", {5, 16, 16});
        auto b_l1 = core.l1<half>("b_l1", {80, 16});
        auto a_l0 = core.l0a<half>("a_l0", {5, 16, 16});
        auto b_l0 = core.l0b<half>("b_l0", {5, 16, 16});
        auto sum = core.l0c<float>("sum", {16, 16});
        core.data_move_nd2nz(a_l1, a, {.nd_n = 16, .nd_d = 72});
        core.fill(b_l1, 1, {.repeat = 72});
        core.load2d(a_l0, a_l1, {.repeat = 5});
        core.load2d(b_l0, b_l1, {.repeat = 5, .if_transpose = true});
        core.mmad(sum, a_l0, b_l0, {.m = 16, .k = k, .n = 16});
        core.fixpipe(c, sum, {});
      });
    });
  };
  EXPECT_THAT(product(72), IsEmpty());
  EXPECT_THAT(product(80), ElementsAre(Is{Kind::uninitialized, {"b_l1"}, {"core.mmad("}}));
}

TEST(ReportedBug, TensorPlacedInAnothersFractalPadding) {
  const auto placed = [](Index address) {
    return findings_of(Unit::cube, [=](Core& core) {
      auto a = core.l1<half>("a", {13, 64, 16});
      auto b = core.l1<half>("b", {8, 208, 16}, {.address = address});
    });
  };
  EXPECT_THAT(placed(26'624), IsEmpty());
  EXPECT_THAT(placed(26'400), ElementsAre(Is{Kind::overlap, {"224 B"}}));
}

TEST(ReportedBug, WriterAndReaderDisagreeOnThePitchOfL0c) {
  const auto drained = [](Index pitch) {
    return findings_of([=](Tik& tik) {
      auto c = tik.output<float>("c", {16, 128});
      tik.launch(Unit::cube, 1, [&](Core& core) {
        auto a = core.l0a<half>("a", {16, 16});
        auto b = core.l0b<half>("b", {16, 128});
        auto sum = core.l0c<float>("sum", {64, 128});
        core.fill(a, 1, {});
        core.fill(b, 1, {.repeat = 8});
        core.mmad(sum, a, b, {.m = 16, .k = 16, .n = 128});
        core.fixpipe(c, sum, {.n_size = 128, .m_size = 16, .src_stride = pitch});
      });
    });
  };
  EXPECT_THAT(drained(16), IsEmpty());
  EXPECT_THAT(drained(64),
              UnorderedElementsAre(Is{Kind::layout, {"16", "64"}, {"core.mmad(", "core.fixpipe("}},
                                   Is{Kind::uninitialized, {"sum"}}));
}

/// c = the sum of four products of ones, each 16 deep. Step i clears the accumulator if it
/// `starts`.
auto four_steps(const std::function<bool(Index)>& starts) {
  return [=](Tik& tik) {
    auto c = tik.output<float>("c", {16, 16});
    tik.launch(Unit::cube, 1, [&](Core& core) {
      auto a = core.l0a<half>("a", {16, 16});
      auto b = core.l0b<half>("b", {16, 16});
      auto sum = core.l0c<float>("sum", {16, 16});
      core.fill(a, 1, {});
      core.fill(b, 1, {});
      for (Index step = 0; step < 4; ++step) core.mmad(sum, a, b, {.accumulate = !starts(step)});
      core.fixpipe(c, sum, {});
    });
    tik.reference(c, {}, [] { return std::vector<double>(256, 64); });
  };
}

TEST(ReportedBug, AccumulatorClearedTooOftenOrNever) {
  const Report once = run_on("910b3", four_steps([](Index step) { return step == 0; })).report;
  EXPECT_THAT(once.findings, IsEmpty());
  EXPECT_EQ(once.verified, true);

  const auto twice = four_steps([](Index step) { return step / 2 == 0; });
  EXPECT_EQ(run_on("910b3", twice).report.verified, false);
  EXPECT_THAT(lines_behind(twice, "c[0,0]"),
              Contains(AllOf(HasSubstr("core.mmad("), HasSubstr("the first of 3"))));

  EXPECT_THAT(findings_of(four_steps([](Index) { return false; })),
              ElementsAre(Is{Kind::uninitialized, {"sum"}, {"core.mmad("}}));
}

TEST(ReportedBug, AtomicAddIntoGmThatNobodyCleared) {
  const auto add = [](bool cleared) {
    return findings_of([=](Tik& tik) {
      auto y = tik.output<float>("y", {8}, {.zeroed = cleared});
      tik.launch(Unit::vector, 2, [&](Core& core) {
        auto t = core.ub<float>("t", {8});
        core.vector_dup(t, 1, {.mask = 8});
        core.set_atomic_add(Atomic::f32);
        core.data_move(y, t, {});
        core.set_atomic_add(Atomic::off);
      });
    });
  };
  EXPECT_THAT(add(true), IsEmpty());
  EXPECT_THAT(add(false), ElementsAre(Is{Kind::uninitialized, {"y"}, {"core.data_move(y"}}));
}

TEST(ReportedBug, EmptyGroupIsSkipped) {
  const auto groups = [](bool skips_empty) {
    return findings_of([=](Tik& tik) {
      auto y = tik.output<float>("y", {3, 64});
      tik.launch(Unit::vector, 3, [&](Core& core) {
        if (skips_empty && core.block_idx() == 1) return;
        auto t = core.ub<float>("t", {64});
        core.vector_dup(t, 0, {});
        core.data_move(y(core.block_idx()), t, {.burst = 8});
      });
    });
  };
  EXPECT_THAT(groups(false), IsEmpty());
  EXPECT_THAT(groups(true), ElementsAre(Is{Kind::unwritten_output, {"y[1, 0..63]"}}));
}

}  // namespace
}  // namespace tiksim::test
