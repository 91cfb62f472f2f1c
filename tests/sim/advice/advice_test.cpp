// Slow kernels that people have reported: each gets the right advice first, and is faster and free
// of that advice once it is followed.
#include "mending.hpp"

namespace tiksim::test {
namespace {

enum class Sync : std::uint8_t { barriers, flags };

/// y = x + z + 1 on every vector core, through three rotating slots.
Report add_through_slots(Sync sync) {
  return timed([=](Tik& tik) {
    constexpr Index kTile = 1024;
    constexpr Index kTiles = 48;
    auto x = tik.input<float>("x", {kTiles, kTile});
    auto z = tik.input<float>("z", {kTiles, kTile});
    auto y = tik.output<float>("y", {40, kTiles, kTile});
    tik.launch(Unit::vector, 40, [&](Core& core) {
      const auto manual = core.manual_sync();
      auto x_ub = core.ring<Buffer::UB, float>("x_ub", {kTile}, 3);
      auto z_ub = core.ring<Buffer::UB, float>("z_ub", {kTile}, 3);
      for (Index i = 0; i < kTiles; ++i) {
        if (sync == Sync::barriers) core.pipe_barrier(ALL);
        if (sync == Sync::flags && i >= 3) core.wait_flag(MTE3, MTE2, i % 3);
        core.data_move(x_ub[i], x(i), {.burst = kTile / 8});
        core.data_move(z_ub[i], z(i), {.burst = kTile / 8});
        sync == Sync::barriers ? core.pipe_barrier(ALL) : hand_over(core, MTE2, V);
        core.vadd(x_ub[i], x_ub[i], z_ub[i], {.repeat = kTile / 64});
        core.pipe_barrier(V);
        core.vadds(x_ub[i], x_ub[i], 1, {.repeat = kTile / 64});
        hand_over(core, V, MTE3);
        core.data_move(y(core.block_idx(), i), x_ub[i], {.burst = kTile / 8});
        if (sync == Sync::flags && i + 3 < kTiles) core.set_flag(MTE3, MTE2, i % 3);
      }
    });
  });
}

TEST(Advice, BarriersOnAllPipesRemoveTheOverlap) {
  const Advice advice = expect_mended(Topic::barriers, add_through_slots(Sync::barriers),
                                      add_through_slots(Sync::flags));
  EXPECT_THAT(first_line(advice), HasSubstr("pipe_barrier(ALL)"));
  EXPECT_THAT(advice.text, HasSubstr("needed: V>MTE2, MTE2>V, MTE3>MTE2."));
}

TEST(Advice, ABarrierThatAlsoOrdersOnePipeIsNotSimplyRemoved) {
  const auto side_by_side = [](Pipe barrier) {
    return timed([=](Tik& tik) {
      auto x = tik.input<half>("x", {64, 512});
      tik.launch(Unit::vector, 40, [&](Core& core) {
        const auto manual = core.manual_sync();
        auto loaded = core.ub<half>("loaded", {64, 512});
        auto t = core.ub<half>("t", {16384});
        for (Index i = 0; i < 64; ++i) {
          core.data_move(loaded(i), x(i), {.burst = 32});
          core.pipe_barrier(barrier);
          core.vabs(t, t, {.repeat = 128});
          core.pipe_barrier(barrier);
        }
      });
    });
  };
  const Report slow = side_by_side(ALL);
  ASSERT_FALSE(slow.advice.empty());
  EXPECT_THAT(slow.advice[0].text, HasSubstr("Use pipe_barrier(V) instead"));
  EXPECT_THAT(side_by_side(V).advice, IsEmpty());
}

TEST(Advice, VectorCoresCannotTakeTheCubesWork) {
  const auto products = [](Index blocks) {
    return timed([=](Tik& tik) {
      const auto cube = [=](Core& core) {
        auto a = core.l0a<half>("a", {128, 128});
        auto b = core.l0b<half>("b", {128, 128});
        auto sum = core.l0c<float>("sum", {128, 128});
        core.fill(a, 1, {.repeat = 64});
        core.fill(b, 1, {.repeat = 64});
        for (Index i = 0; i < 400 / blocks; ++i) core.mmad(sum, a, b, {128, 128, 128});
      };
      tik.launch_mixed(blocks, cube, [](Core& core) { core.scalar_work(10); });
    });
  };
  const Report everywhere = products(20);
  EXPECT_THAT(everywhere.advice, IsEmpty());
  EXPECT_EQ(expect_mended(Topic::idle_cores, products(10), everywhere).title,
            "10 of 20 cube cores have work");
}

Report add_in_ub(Index y_at, Index z_at, Index block_stride = 1) {
  return timed([=](Tik& tik) {
    tik.launch(Unit::vector, 40, [&](Core& core) {
      auto x = core.ub<float>("x", {4096}, {.address = 0});
      auto y = core.ub<float>("y", {4096}, {.address = y_at});
      auto z = core.ub<float>("z", {4096}, {.address = z_at});
      const BinaryArgs strided{.repeat = 64, .src0_blk = block_stride, .src0_rep = 0};
      for (Index i = 0; i < 100; ++i) {
        core.vadd(z, x, y, block_stride > 1 ? strided : BinaryArgs{.repeat = 64});
      }
    });
  });
}

TEST(Advice, SourcesInOneTensor) {
  const auto multiply = [](Index apart) {
    return timed([=](Tik& tik) {
      tik.launch(Unit::vector, 40, [&](Core& core) {
        auto x = core.ub<float>("x", {3, 4096});
        auto z = core.ub<float>("z", {4096}, {.address = 0x10000});
        for (Index i = 0; i < 100; ++i) core.vmul(z, x, x[apart], {.repeat = 64});
      });
    });
  };
  EXPECT_THAT(expect_mended(Topic::bank_conflicts, multiply(4096), multiply(4096 + 64)).text,
              HasSubstr("256 B further apart"));
  EXPECT_THAT(multiply(0).advice, IsEmpty()) << "no placement mends a square";
}

TEST(Advice, OperandsInTheSameBanks) {
  const Advice advice =
      expect_mended(Topic::bank_conflicts, add_in_ub(0x4000, 0x8000), add_in_ub(0x4100, 0x10000));
  EXPECT_THAT(first_line(advice), HasSubstr("vadd"));
  EXPECT_THAT(advice.text, AllOf(HasSubstr("move y up by 256 B"), HasSubstr("another 64 KiB")));
}

TEST(Advice, ABlockStrideThatStaysInOneBankGroup) {
  const Advice advice = expect_mended(Topic::bank_conflicts, add_in_ub(0x4100, 0x10000, 16),
                                      add_in_ub(0x4100, 0x10000));
  EXPECT_THAT(advice.text, HasSubstr("block stride of 16"));
}

TEST(Advice, ATileOrderThatThrashesL2) {
  const auto product = [](Index swizzle) {
    return timed(find_kernel("matmul"),
                 {.chip = load_chip("910b2", {{"l2.capacity_mib", "8"}}),
                  .params = {{"m", 2048}, {"n", 6144}, {"k", 1024}, {"swizzle", swizzle}}});
  };
  const Advice advice = expect_mended(Topic::refetch, product(1), product(8));
  EXPECT_THAT(advice.title, HasSubstr("b is fetched from HBM"));
}

TEST(Advice, AnOddPitchIsNoRefetch) {
  const auto load = [](Index cols) {
    return timed(find_kernel("stream"), {.params = {{"to", "l1"}, {"cols", cols}}});
  };
  const Report odd = load(2047);
  EXPECT_EQ(expect_mended(Topic::row_pitch, odd, load(2048)).title,
            "a row pitch of 4,094 B costs time");
  EXPECT_EQ(std::ranges::count(odd.advice, Topic::refetch, &Advice::topic), 0);
}

/// Takes exp of every row, where block i has `rows(i)` of them.
Report rows_of_exp(Index blocks, const std::function<Index(Index)>& rows, Index copies = 2) {
  return timed([&](Tik& tik) {
    constexpr Index kWidth = 8192;
    auto x = tik.input<half>("x", {kWidth});
    auto y = tik.workspace<half>("y", {blocks, 2, kWidth});
    tik.launch(Unit::vector, blocks, [&](Core& core) {
      core.for_range(0, rows(core.block_idx()), {.thread_num = copies}, [&](Index i) {
        auto row = core.ub<half>("row", {kWidth});
        core.data_move(row, x, {.burst = kWidth / 16});
        for (Index pass = 0; pass < 4; ++pass) core.vexp(row, row, {.repeat = kWidth / 128});
        core.data_move(y(core.block_idx(), i % 2), row, {.burst = kWidth / 16});
      });
    });
  });
}

Report even_rows() {
  return rows_of_exp(40, [](Index) { return 16; });
}

TEST(Advice, MostCoresIdle) {
  const Advice advice =
      expect_mended(Topic::idle_cores, rows_of_exp(8, [](Index) { return 80; }), even_rows());
  EXPECT_EQ(advice.title, "8 of 40 vector cores have work");
  EXPECT_THAT(first_line(advice), HasSubstr("tik.launch"));
}

TEST(Advice, OneCoreTakesTheRemainder) {
  const Report uneven = rows_of_exp(40, [](Index block) { return block == 39 ? 55 : 15; });
  EXPECT_THAT(expect_mended(Topic::imbalance, uneven, even_rows()).text, HasSubstr("vector 39"));
}

TEST(Advice, NoDoubleBuffering) {
  const Report single = rows_of_exp(40, [](Index) { return 16; }, 1);
  const Advice advice = expect_mended(Topic::buffering, single, even_rows());
  EXPECT_EQ(advice.title, "row in UB needs another copy");
  EXPECT_THAT(first_line(advice), HasSubstr("data_move(row"));
}

TEST(Advice, ShortBursts) {
  const auto load = [](Index burst) {
    return timed([=](Tik& tik) {
      auto x = tik.input<half>("x", {256, 512});
      tik.launch(Unit::vector, 40, [&](Core& core) {
        core.for_range(0, 32, {.thread_num = 2}, [&](Index i) {
          auto tile = core.ub<half>("tile", {4096});
          core.data_move(tile, x(i / (32 / burst) * (256 / burst), i % (32 / burst) * burst * 16),
                         {.nburst = 256 / burst, .burst = burst, .src_stride = 32 - burst});
        });
      });
    });
  };
  EXPECT_EQ(expect_mended(Topic::short_bursts, load(1), load(32)).title,
            "bursts of 32 B are too short");
}

TEST(Advice, TransfersTooSmallToHideTheirLatency) {
  const auto add = [](Index tile) {
    return timed(find_kernel("elementwise"), {.params = {{"n", 1 << 21}, {"tile", tile}}});
  };
  EXPECT_EQ(expect_mended(Topic::short_bursts, add(256), add(8192)).title,
            "transfers of 512 B are too small");
}

TEST(Advice, PaddingWastedOnTheCube) {
  const auto rows_at_a_time = [](Index m) {
    return timed([=](Tik& tik) {
      tik.launch(Unit::cube, 20, [&](Core& core) {
        auto a = core.l0a<half>("a", {16, 128});
        auto b = core.l0b<half>("b", {128, 256});
        auto sum = core.l0c<float>("sum", {16, 256});
        for (Index row = 0; row < 1024; row += m)
          core.mmad(sum, a, b, {.m = m, .k = 128, .n = 256});
      });
    });
  };
  EXPECT_THAT(first_line(expect_mended(Topic::cube_padding, rows_at_a_time(4), rows_at_a_time(16))),
              HasSubstr("core.mmad("));
}

TEST(Advice, AWorkingSetThatJustFillsL2) {
  const auto read_four_times = [](Index slices) {
    return timed(find_kernel("stream"),
                 {.chip = load_chip("910b2", {{"l2.capacity_mib", "16"}}),
                  .params = {{"rows", 3072}, {"cols", 3072}, {"passes", 4}, {"slices", slices}}});
  };
  const Advice advice = expect_mended(Topic::l2_fit, read_four_times(1), read_four_times(3));
  EXPECT_EQ(advice.title, "a working set of 18 MiB is near the size of L2");
  EXPECT_THAT(advice.text, HasSubstr("Raise slices."));
}

TEST(Advice, ALibraryKernelIsToldOfItsParameters) {
  const auto product = [](Index buffers) {
    return timed(find_kernel("matmul"), {.params = {{"m", 2560},
                                                    {"tile_m", 128},
                                                    {"tile_n", 256},
                                                    {"l1_ka", 256},
                                                    {"l1_kb", 256},
                                                    {"l1_buffers", buffers}}});
  };
  const Advice advice = expect_mended(Topic::buffering, product(1), product(2));
  EXPECT_THAT(advice.text, AllOf(HasSubstr("Raise l1_buffers"), Not(HasSubstr("thread_num"))));
}

TEST(Advice, EqualBlocksOnAllCoresAreNotUneven) {
  const Report report = timed([](Tik& tik) {
    tik.launch(Unit::vector, 40, [](Core& core) {
      core.vabs(core.ub<half>("t", {128}), core.ub<half>("u", {128}), {});
    });
  });
  EXPECT_THAT(report.advice, IsEmpty()) << "they only start one after another";
}

TEST(Advice, OneLargeTileCanBeShared) {
  const auto spread_over = [](Index blocks) {
    return timed([=](Tik& tik) {
      tik.launch(Unit::vector, blocks, [&](Core& core) { core.scalar_work(1'000'000 / blocks); });
    });
  };
  const Report one = spread_over(1);
  const auto advice = std::ranges::find(one.advice, Topic::idle_cores, &Advice::topic);
  ASSERT_NE(advice, one.advice.end());
  EXPECT_NEAR(advice->cycles, one.timing->cycles - spread_over(40).timing->cycles, 100);
}

TEST(Advice, SaysNothingWhereThereIsLittleToGain) {
  EXPECT_THAT(even_rows().advice, IsEmpty());
  EXPECT_THAT(rows_of_exp(1, [](Index) { return 0; }).advice, IsEmpty());
  const RunOptions large{.params = {{"m", 2560}, {"n", 2048}, {"k", 2048}}};
  EXPECT_THAT(timed(find_kernel("matmul"), large).advice, IsEmpty());
}

}  // namespace
}  // namespace tiksim::test
