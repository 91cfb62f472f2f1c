#include "kernels/running.hpp"
#include "matmul/schedule.hpp"

namespace tiksim::test {
namespace {

using enum Buffer;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Matmul, MultipliesAHandWorkedExample) {
  for (const char* chip : {"310", "910a", "910b3"}) {
    const Result result =
        run_verified("matmul", chip, {{"m", 2}, {"n", 2}, {"k", 3}},
                     {{"a", array_of(DType::f16, {2, 3}, {1, 2, 3, 4, 5, 6})},
                      {"b", array_of(DType::f16, {3, 2}, {7, 8, 9, 10, 11, 12})}});
    EXPECT_THAT(result.outputs.at("c").to_doubles(), ElementsAre(58, 64, 139, 154));
  }
}

TEST(Matmul, LoadsRowsOfOver65535ElementsTogetherWhereTheyAreWholeWords) {
  const auto loads = [](const char* dtype, Index n) {
    const Params params{{"m", 3},         {"n", n},        {"k", 40},
                        {"dtype", dtype}, {"tile_n", 256}, {"l1_kb", 64}};
    return run_verified("matmul", "910b3", params).report.instructions.at(Op::data_move_nd2nz);
  };
  // One load of a and one of b for each tile, or one of a and one for each row of b.
  EXPECT_EQ(loads("f16", 65538), 257 * 2);
  EXPECT_EQ(loads("i8", 65540), 257 * 2);
  EXPECT_EQ(loads("f16", 65537), 257 * 41);
  EXPECT_THAT(refusal("matmul", "910b3", {{"m", 32768}, {"n", 152064}, {"k", 8192}}),
              HasSubstr("b_layout=nk"));
}

TEST(Matmul, VerifiesOnRandomShapesAndTilings) {
  Random random(1);
  for (int trial = 0; trial < 150; ++trial) {
    const auto chip = one_of<std::string>(random, {"310", "910a", "910b3", "910b3"});
    const auto dtype = chip == "910b3" ? one_of<std::string>(random, {"f16", "bf16", "f32", "i8"})
                                       : one_of<std::string>(random, {"f16", "i8"});
    const auto extent = [&] { return one_of<Index>(random, {1, 33, 64, random.integer(2, 150)}); };
    const auto layout = one_of<std::string>(random, {"kn", "nk", "nz"});
    Params params{
        {"m", extent()}, {"n", extent()}, {"k", extent()}, {"dtype", dtype}, {"b_layout", layout}};
    if (dtype != "i8" && trial % 2 == 0) params["out_dtype"] = "f32";
    if (trial % 3 != 0) {
      const Index unit = dtype == "i8" ? 32 : 16;
      const Index n_unit = layout == "nz" ? unit : 16;
      const Index tile_k = unit * random.integer(1, 2);
      params.insert(
          {{"tile_m", 16 * random.integer(1, 3)},
           {"tile_n", n_unit * random.integer(1, 3)},
           {"tile_k", tile_k},
           {"l1_ka", tile_k * random.integer(1, 3)},
           {"l1_kb", tile_k * random.integer(1, 3)},
           {"l1_buffers", random.integer(1, 3)},
           {"schedule", one_of<std::string>(random, {"round_robin", "block_per_tile", "grid"})},
           {"swizzle", random.integer(1, 3)},
           {"swizzle_axis", one_of<std::string>(random, {"m", "n"})},
           {"core_m", 16 * random.integer(1, 5)},
           {"core_n", n_unit * random.integer(1, 5)},
           {"order", one_of<std::string>(random, {"m_outer", "n_outer"})},
           {"stagger_k", random.integer(0, 1) == 1},
           {"unit_flag", chip == "910b3" && random.integer(0, 1) == 1}});
    }
    const Report report = run_verified("matmul", chip, params).report;
    const auto size = [&](const char* name) { return std::get<Index>(params.at(name)); };
    EXPECT_EQ(report.macs, size("m") * size("n") * size("k"));
  }
}

TEST(Matmul, ReadsRowsWiderThanAStrideField) {
  run_verified("matmul", "910b3", {{"m", 3}, {"n", 66000}, {"k", 5}});
  run_verified("matmul", "910a", {{"m", 66000}, {"n", 20}, {"k", 20}});
}

TEST(Matmul, MovesEachOperandOnceForEachTileOfC) {
  const Report report = run_timed(
      "matmul", "910b3", {{"m", 256}, {"n", 512}, {"k", 384}, {"tile_m", 128}, {"tile_n", 128}});
  EXPECT_EQ(report.bytes.at({GM, L1}), 8 * (128 + 128) * 384 * 2);
  EXPECT_EQ(report.bytes.at({L1, L0A}), 8 * 128 * 384 * 2);
  EXPECT_EQ(report.bytes.at({L0C, GM}), 256 * 512 * 2);
}

TEST(Matmul, GainsFromASecondL1BufferAndFromTheUnitFlag) {
  const auto time_with = [](Index buffers, bool unit_flag) {
    return time_us("matmul", "910b3",
                   {{"cores", 2},
                    {"tile_m", 128},
                    {"tile_n", 256},
                    {"l1_buffers", buffers},
                    {"unit_flag", unit_flag}});
  };
  EXPECT_LT(time_with(2, false), 0.8 * time_with(1, false));
  EXPECT_LT(time_with(2, true), time_with(2, false));
}

TEST(Matmul, DefaultsMakeRoomForAnyOneSizeThatIsGiven) {
  for (const char* name : {"tile_m", "tile_n", "tile_k", "l1_ka", "l1_kb"}) {
    for (const Index size : {48, 256, 1024})
      EXPECT_EQ(refusal("matmul", "910b3", {{name, size}}), "") << name << "=" << size;
  }
}

TEST(Matmul, DefaultTilesComeCloseToTheBestOfTheUsualOnes) {
  for (const char* chip : {"910a", "910b3"}) {
    for (const auto& [m, n] : {std::pair<Index, Index>(768, 768), {2048, 2048}, {64, 11008}}) {
      const Params shape{{"m", m}, {"n", n}, {"k", 512}};
      const double by_default = time_us("matmul", chip, shape);
      for (const auto& [tile_m, tile_n] :
           {std::pair<Index, Index>(128, 128), {128, 256}, {96, 192}}) {
        Params tiled = shape;
        tiled.insert({{"tile_m", tile_m}, {"tile_n", tile_n}});
        EXPECT_LT(by_default, 1.15 * time_us("matmul", chip, tiled))
            << command_for("matmul", chip, tiled);
      }
    }
  }
}

/// The tiles of each block, as 10 * row + column, on a grid of 3 x 3.
std::vector<std::vector<Index>> tile_order(Index cores, const Params& params) {
  std::vector<std::vector<Index>> order;
  const auto body = [&](Tik& tik) {
    const matmul::Schedule schedule(tik, {DType::f16, 48, 48, 16}, {16, 16, 16}, cores, 16);
    order.resize(schedule.blocks());
    for (Index block = 0; block < schedule.blocks(); ++block) {
      schedule.for_each_tile(block, [&](tiles::Extent rows, tiles::Extent cols) {
        order[block].push_back(rows.begin / 16 * 10 + cols.begin / 16);
      });
    }
  };
  describe({"order", body}, {.params = params});
  return order;
}

TEST(MatmulSchedule, SwizzlesInBandsThatTurnBack) {
  EXPECT_THAT(tile_order(1, {{"swizzle", 2}})[0], ElementsAre(0, 10, 1, 11, 2, 12, 22, 21, 20));
  EXPECT_THAT(tile_order(2, {{"swizzle", 2}, {"swizzle_axis", "n"}}),
              ElementsAre(ElementsAre(0, 10, 20, 22, 2), ElementsAre(1, 11, 21, 12)));
}

TEST(MatmulSchedule, DealsRegionsInRowMajorOrder) {
  EXPECT_THAT(
      tile_order(3, {{"schedule", "grid"}, {"core_m", 32}, {"core_n", 32}, {"order", "n_outer"}}),
      ElementsAre(ElementsAre(0, 10, 1, 11, 22), ElementsAre(2, 12), ElementsAre(20, 21)));
}

TEST(Matmul, RefusesWhatTheChipCannotRun) {
  EXPECT_THAT(refusal("matmul", "910b3", {{"tile_m", 256}, {"tile_n", 256}}),
              AllOf(HasSubstr("262,144 B of L0C"), HasSubstr("131,072 B"), HasSubstr("tile_m")));
  EXPECT_THAT(refusal("matmul", "910b3", {{"l1_ka", 8192}}), HasSubstr("of L1"));
  EXPECT_THAT(refusal("matmul", "910b3", {{"tile_k", 48}, {"l1_kb", 64}}), HasSubstr("48"));
  EXPECT_THAT(refusal("matmul", "910a", {{"dtype", "bf16"}}), HasSubstr("bf16"));
  EXPECT_THAT(refusal("matmul", "910a", {{"unit_flag", true}}), HasSubstr("no unit flag"));
  EXPECT_THAT(refusal("matmul", "910b3", {{"dtype", "i8"}, {"out_dtype", "f32"}}),
              HasSubstr("i32"));
  EXPECT_THAT(refusal("matmul", "910b3", {{"m", 1 << 20}, {"n", 1 << 20}}), HasSubstr("limit"));
  EXPECT_THAT(refusal("matmul", "910b3", {{"k", 0}}), HasSubstr("k"));
}

}  // namespace
}  // namespace tiksim::test
