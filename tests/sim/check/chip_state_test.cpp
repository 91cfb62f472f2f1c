// State that outlives an instruction or a block: the scalar cache, the atomic mode, unit flags, the
// hidden tables, queues and reserved bytes.
#include "findings.hpp"

namespace tiksim::test {
namespace {

using enum Pipe;
using testing::AllOf;
using testing::ElementsAre;
using testing::IsEmpty;

auto warns(const Is& finding) {
  return AllOf(finding, testing::Property(&Finding::severity, Severity::warning));
}
auto fails(const Is& finding) {
  return AllOf(finding, testing::Property(&Finding::severity, Severity::error));
}

/// `blocks` vector cores run `body` on a cleared tensor of two cache lines.
Findings with_box(Index blocks,
                  const std::function<void(Core&, const Gm<float>&, const Ub<float>&)>& body) {
  return findings_of([&](Tik& tik) {
    const auto box = tik.workspace<float>("box", {32}, {.zeroed = true});
    tik.launch(Unit::vector, blocks, [&](Core& core) {
      const auto row = core.ub<float>("row", {8});
      core.vector_dup(row, 1, {.mask = 8});
      core.pipe_barrier(ALL);
      body(core, box, row);
    });
  });
}

TEST(ScalarCache, HidesAStoreUntilItsLineIsCleaned) {
  const auto pass = [](bool manual, std::optional<Index> cleaned) {
    return with_box(2, [=](Core& core, const auto& box, const auto& row) {
      const Scope mode = manual ? core.manual_sync() : Scope([] {});
      if (core.block_idx() == 0) core.write(box[1], 7);
      if (cleaned) core.data_cache_clean(box[*cleaned]);
      core.block_barrier();
      if (core.block_idx() == 1) core.data_move(row, box, {});
    });
  };
  const Is hidden{
      Kind::race, {"box[1]", "scalar cache", "data_cache_clean"}, {"core.write", "core.data_move"}};
  EXPECT_THAT(pass(true, {}), ElementsAre(fails(hidden)));
  EXPECT_THAT(pass(false, {}), ElementsAre(warns(hidden)));
  EXPECT_THAT(pass(true, 16), ElementsAre(hidden));
  EXPECT_THAT(pass(true, 15), IsEmpty());
}

TEST(ScalarCache, KeepsAStaleLineForAReader) {
  const auto reread = [](Index element, bool cleans) {
    return with_box(1, [=](Core& core, const auto& box, const auto& row) {
      core.read(box[15]);
      core.data_move(box, row, {});
      if (cleans) core.data_cache_clean();
      core.read(box[element]);
    });
  };
  EXPECT_THAT(reread(3, false), ElementsAre(Is{Kind::race, {"an old box[3]"}}));
  EXPECT_THAT(reread(8, false), IsEmpty());
  EXPECT_THAT(reread(3, true), IsEmpty());
}

TEST(ScalarCache, WritesAWholeLineOverACopy) {
  const auto patch = [](bool cached_before, Index element) {
    return with_box(1, [=](Core& core, const auto& box, const auto& row) {
      if (cached_before) core.read(box[element]);
      core.data_move(box, row, {});
      core.write(box[element], 2);
    });
  };
  EXPECT_THAT(patch(true, 9), ElementsAre(Is{Kind::race, {"box[0..7] is lost"}}));
  EXPECT_THAT(patch(false, 9), IsEmpty());
  EXPECT_THAT(patch(true, 16), IsEmpty());
}

TEST(ScalarCache, LosesAnotherCoresWriteToTheSameLine) {
  const auto share = [](bool copies, bool meets, Index second) {
    return with_box(2, [=](Core& core, const auto& box, const auto& row) {
      if (core.block_idx() == 0) core.write(box[0], 1);
      if (meets) core.block_barrier();
      if (core.block_idx() == 0) return;
      copies ? core.data_move(box[second], row, {}) : core.write(box[second], 2);
    });
  };
  EXPECT_THAT(share(false, true, 8), testing::Contains(Is{Kind::race, {"is lost"}}));
  EXPECT_THAT(share(true, false, 8), ElementsAre(Is{Kind::race, {"the copy can be lost"}}));
  EXPECT_THAT(share(true, false, 16), IsEmpty());
}

TEST(ScalarCache, EvictsItsOldestLines) {
  const auto copy_back = [](Index line) {
    return findings_of([=](Tik& tik) {
      const auto lines = tik.workspace<float>("lines", {513, 16}, {.zeroed = true});
      tik.launch(Unit::vector, 1, [&](Core& core) {
        for (Index i = 0; i < 513; ++i) core.write(lines(i), 1);
        core.data_move(core.ub<float>("row", {8}), lines(line), {});
      });
    });
  };
  EXPECT_THAT(copy_back(0), IsEmpty());
  EXPECT_THAT(copy_back(1), ElementsAre(Is{Kind::race}));
}

TEST(AtomicMode, StaysOnForTheNextKernelOfItsCore) {
  const auto launches = [](Index count, bool resets) {
    return findings_of([=](Tik& tik) {
      const auto y = tik.workspace<float>("y", {8}, {.zeroed = true});
      for (Index i = 0; i < count; ++i) {
        tik.launch(Unit::vector, 1, [&](Core& core) {
          if (i == 0) core.set_atomic_add(Atomic::f32);
          if (i > 0 && resets) core.set_atomic_add(Atomic::off);
          const auto row = core.ub<float>("row", {8});
          core.vector_dup(row, 1, {.mask = 8});
          core.data_move(y, row, {});
        });
      }
    });
  };
  EXPECT_THAT(launches(1, false),
              ElementsAre(warns({Kind::flag_leak, {"still on"}, {"Atomic::f32"}})));
  EXPECT_THAT(launches(2, false),
              ElementsAre(fails({Kind::flag_leak, {"adds to GM"}, {"Atomic::f32", "data_move"}})));
  EXPECT_THAT(launches(2, true), IsEmpty());
}

TEST(UnitFlag, StaysSetForTheNextBlockOfItsCore) {
  const auto drain = [](Index blocks, UnitFlag flag) {
    return findings_of([=](Tik& tik) {
      const auto y = tik.output<float>("y", {blocks, 256});
      tik.launch(Unit::cube, blocks, [&](Core& core) {
        const auto a = core.l0a<half>("a", {256});
        const auto b = core.l0b<half>("b", {256});
        const auto sum = core.l0c<float>("sum", {256});
        core.fill(a, 1, {});
        core.fill(b, 1, {});
        core.mmad(sum, a, b, {.unit_flag = UnitFlag::release});
        core.fixpipe(y(core.block_idx()), sum, {.unit_flag = flag});
      });
    });
  };
  EXPECT_THAT(drain(21, UnitFlag::release), IsEmpty());
  EXPECT_THAT(drain(20, UnitFlag::hold),
              ElementsAre(warns({Kind::flag_leak, {"1 tile"}, {"core.mmad"}})));
  EXPECT_THAT(drain(21, UnitFlag::off),
              ElementsAre(fails({Kind::flag_leak, {"waits for ever"}, {"core.mmad"}})));
}

TEST(HiddenBiasCopy, NeedsTheKernelsFlagsAndHidesNone) {
  const auto multiply = [](bool orders_bias, bool orders_tiles) {
    return findings_of(Unit::cube, [=](Core& core) {
      const Scope manual = core.manual_sync();
      const auto bias = core.l1<float>("bias", {16});
      const auto a = core.l0a<half>("a", {256});
      const auto b = core.l0b<half>("b", {256});
      core.fill(b, 1, {});
      hand_over(core, MTE1, M);
      core.fill(a, 1, {});
      core.fill(bias, 0, {.repeat = 2});
      if (orders_bias) hand_over(core, MTE2, MTE1);
      if (orders_tiles) hand_over(core, MTE1, M);
      core.mmad(core.l0c<float>("sum", {256}), a, b, {.bias_tensor = bias});
    });
  };
  EXPECT_THAT(multiply(true, true), IsEmpty());
  EXPECT_THAT(multiply(false, true), ElementsAre(Is{Kind::race, {"bias", "MTE1 after MTE2"}}));
  EXPECT_THAT(multiply(true, false), ElementsAre(Is{Kind::race, {"a[", "M after MTE1"}}));
}

TEST(Queues, FillUpBehindAWaitWhoseSetComesLater) {
  const auto held = [](Index count) {
    return findings_of(Unit::cube, [=](Core& core) {
      const auto a = core.l0a<half>("a", {256});
      core.wait_flag(M, MTE1, 0);
      for (Index i = 0; i < count; ++i) core.fill(a, 0, {});
      core.set_flag(M, MTE1, 0);
    });
  };
  EXPECT_THAT(held(32), IsEmpty());
  EXPECT_THAT(held(33),
              ElementsAre(fails({Kind::deadlock, {"32 instructions"}, {"wait_flag", "fill"}})));
}

TEST(ReservedBytes, MatterWhereTheLibraryUsesThemOrTheUserReservesThem) {
  const auto take = [](Index bytes, bool selects, const ChipOverrides& overrides = {}) {
    const auto kernel = [=](Tik& tik) {
      tik.launch(Unit::vector, 1, [&](Core& core) {
        const auto all = core.ub<half>("all", {bytes / 2});
        if (selects) core.vsel(all, all[128], all, 0, {});
      });
    };
    return run({"test", kernel}, {.chip = load_chip("910b3", overrides)}).report;
  };
  EXPECT_THAT(take(188'160, true).notes, IsEmpty());
  EXPECT_THAT(take(188'160, true).findings, IsEmpty());
  EXPECT_THAT(take(196'608, false).notes, ElementsAre(testing::HasSubstr("last 8,448 B of UB")));
  EXPECT_THAT(take(196'608, false).findings, IsEmpty());
  EXPECT_THAT(take(196'608, true).findings,
              ElementsAre(warns({Kind::capacity, {"188,160"}, {"core.ub", "core.vsel"}})));
  EXPECT_THAT(take(196'608, true, {{"reserved.ub_kib", "0"}}).findings, IsEmpty());
  EXPECT_THAT(take(196'608, false, {{"reserved.ub_kib", "8"}}).findings,
              ElementsAre(fails({Kind::capacity})));
}

}  // namespace
}  // namespace tiksim::test
