// Barriers and flags between cores.
#include "sim/check/findings.hpp"

namespace tiksim::test {
namespace {

using enum Pipe;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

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

TEST(CrossCore, AnIdServesOneModeAtATimeAndTheBarrierHasItsOwn) {
  const auto meet = [](Index id, bool waits_first) {
    return findings_of([=](Tik& tik) {
      tik.launch(Unit::vector, 2, [&](Core& core) {
        core.cross_core_set(CrossCore::all, MTE3, id);
        if (waits_first) core.cross_core_wait(id);
        core.block_barrier();
        if (!waits_first) core.cross_core_wait(id);
      });
    });
  };
  EXPECT_THAT(meet(10, false), IsEmpty());
  EXPECT_THAT(meet(14, true), ElementsAre(Is{Kind::unsupported, {"Use a lower id"}}));
  EXPECT_THAT(meet(14, false), testing::Contains(Is{Kind::unsupported, {"has yet to wait"}}));

  const auto switch_modes = [](bool waits_first) {
    return findings_of([=](Tik& tik) {
      tik.launch_mixed(
          1, [](Core& cube) { cube.cross_core_wait(3); },
          [&](Core& vector) {
            vector.cross_core_set(CrossCore::vector_pair, MTE3, 3);
            if (waits_first) vector.cross_core_wait(3);
            vector.cross_core_set(CrossCore::cube_vector, MTE3, 3);
            if (!waits_first) vector.cross_core_wait(3);
          });
    });
  };
  EXPECT_THAT(switch_modes(true), IsEmpty());
  EXPECT_THAT(switch_modes(false), ElementsAre(Is{Kind::unsupported, {"another mode"}}));
}

TEST(CrossCore, TheMendForAScalarStoreToTheCubeWorks) {
  const auto pass = [](bool signals, bool cleans) {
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
            if (cleans) vector.data_cache_clean(mail[0]);
            if (signals) vector.cross_core_set(CrossCore::cube_vector, MTE3, 0);
          });
    });
  };
  const Is mend{Kind::race, {"cube_vector, MTE3, id) after the write, behind data_cache_clean"}};
  EXPECT_THAT(pass(false, false), testing::Contains(mend));
  EXPECT_THAT(pass(true, false), testing::Contains(mend));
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
