#include <cmath>

#include "bcsr/block_csr.hpp"
#include "bcsr/quantize.hpp"
#include "kernels/running.hpp"

namespace tiksim::test {
namespace {

using enum DType;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Bytes = std::vector<std::uint8_t>;

Params layer(Index m, Index n, Index k, bcsr::BlockShape block, double density = 0.25) {
  return {{"m", m},
          {"n", n},
          {"k", k},
          {"row_block_size", block.rows},
          {"col_block_size", block.cols},
          {"density", density}};
}

TEST(BlockCsr, StoresBlocksThatDifferFromTheirRowsZeroPoints) {
  const bcsr::BlockCsr matrix =
      bcsr::pack(Bytes{5, 5, 9, 6, 6, 6, 7, 1, 7}, Bytes{5, 6, 7}, {2, 2});
  EXPECT_THAT(matrix.row_values, ElementsAre(0, 1, 2));
  EXPECT_THAT(matrix.col_indices, ElementsAre(1, 0));
  EXPECT_THAT(matrix.values, ElementsAre(9, 5, 6, 6, 7, 1, 7, 7));
  EXPECT_EQ(max_index(matrix), 2);
  EXPECT_THAT(unpack(matrix).to_doubles(),
              ElementsAre(-123, -123, -119, -122, -122, -122, -121, -127, -121));
}

TEST(BlockCsr, KeepsAnEdgeBlockWhoseFirstRowIsEmpty) {
  const bcsr::BlockCsr matrix = bcsr::pack(Bytes{3, 3, 3, 4, 4, 0}, Bytes{3, 4}, {2, 2});
  EXPECT_THAT(matrix.col_indices, ElementsAre(1));
  EXPECT_THAT(matrix.values, ElementsAre(3, 3, 0, 4));
}

TEST(BlockCsr, HasAMaxIndexOfZeroWhenEmpty) {
  const bcsr::BlockCsr matrix = bcsr::pack(Bytes{3, 3, 4, 4}, Bytes{3, 4}, {1, 2});
  EXPECT_THAT(matrix.row_values, ElementsAre(0, 0, 0));
  EXPECT_EQ(max_index(matrix), 0);
}

TEST(BlockCsr, RefusesAnIndexTypeThatACountOrAColumnOutgrows) {
  const auto row = [](Index empty, Index stored) {
    Bytes weight(empty, 0);
    weight.insert(weight.end(), stored, 1);
    return bcsr::pack(weight, Bytes{0}, {1, 1});
  };
  EXPECT_THAT(index_arrays(row(1, 255), u8).row_values.to_doubles(), ElementsAre(0, 255));
  EXPECT_THAT([&] { index_arrays(row(0, 256), u8); },
              ThrowsMessage<RequestError>(HasSubstr("at most 255. Use index_type=u16")));
  EXPECT_THAT([&] { index_arrays(row(256, 1), u8); },
              ThrowsMessage<RequestError>(HasSubstr("largest index is 256")));
  EXPECT_EQ(narrowest_index_type(row(65535, 1)), u16);
  EXPECT_THAT([&] { index_arrays(row(65536, 1), u16); },
              ThrowsMessage<RequestError>(HasSubstr("Use index_type=u32")));
}

TEST(Quantization, SpreadsTheRangeOver255Steps) {
  const auto chosen = [](float low, float high) {
    const auto [scale, zero_point] = bcsr::choose_quantization(low, high);
    return std::pair(scale, zero_point);
  };
  EXPECT_EQ(chosen(-5, 122.5F), std::pair(0.5F, 10));
  EXPECT_EQ(chosen(-2.5F, 252.5F), std::pair(1.0F, 2));  // A tie goes to the even one.
  EXPECT_EQ(chosen(-255, 0), std::pair(1.0F, 255));
  EXPECT_EQ(chosen(0, 0), std::pair(0.1F, 0));
  EXPECT_EQ(chosen(0, 1e-38F), std::pair(0.1F, 0));
  EXPECT_EQ(chosen(-1e-6F, 2e-6F), std::pair(6.1e-5F, 85));
  EXPECT_EQ(chosen(-1e-6F, 0), std::pair(6.1e-5F, 255));
}

TEST(BcsrLinear, GivesAHandWorkedLayer) {
  // The scale is 0.5 and the zero point 10. Less their zero points, the rows are [0 0 4], [0 0 0]
  // and [0 -6 0].
  const Result result = run_verified("bcsr_linear", "910b3", layer(2, 3, 3, {2, 2}),
                                     {{"x", array_of(f32, {2, 3}, {-5, 1, 122.5, 0, 0.25, 0.75})},
                                      {"weight", array_of(u8, {3, 3}, {5, 5, 9, 6, 6, 6, 7, 1, 7})},
                                      {"zero_points", array_of(u8, {3}, {5, 6, 7})},
                                      {"weight_scales", array_of(f32, {3}, {2, 1, 0.5})},
                                      {"bias", array_of(f32, {3}, {1, 2, 3})}});
  EXPECT_THAT(result.outputs.at("x_q").to_doubles(), ElementsAre(0, 12, 255, 10, 10, 12));
  EXPECT_THAT(result.outputs.at("y").to_doubles(), ElementsAre(981, 2, 0, 9, 2, 3));
  EXPECT_THAT(result.outputs.at("col_indices").to_doubles(), ElementsAre(1, 0));
  EXPECT_EQ(figure(result.report, "fill"), "0.0078125");  // 4 of 512
}

TEST(BcsrLinear, MatchesItsReferenceOnRandomShapesAndBlocks) {
  const std::vector<bcsr::BlockShape> blocks{{1, 1},   {1, 4},   {8, 1},   {3, 5},    {16, 16},
                                             {16, 32}, {32, 64}, {48, 96}, {128, 256}};
  Random random(1);
  for (int trial = 0; trial < 36; ++trial) {
    const Index m = one_of<Index>(random, {1, random.integer(2, 40), random.integer(120, 280)});
    const Index n = one_of<Index>(random, {1, random.integer(2, 70), random.integer(71, 300)});
    const Index k =
        one_of<Index>(random, {1, 256, random.integer(2, 99), random.integer(100, 900)});
    const auto density = one_of<double>(random, {0, 0.002, 0.2, 0.6, 1});
    Array zero_points(u8, {n});
    random.fill(zero_points, 0, 255);
    run_verified("bcsr_linear", one_of<std::string>(random, {"910b1", "910b3", "910b4"}),
                 layer(m, n, k, blocks[trial % blocks.size()], density),
                 {{"zero_points", zero_points}});
  }
}

TEST(BcsrLinear, KeepsItsPipelinesGoingOverManyTiles) {
  run_verified("bcsr_linear", "910b3", layer(300, 2100, 500, {16, 32}, 0.4));
}

TEST(BcsrLinear, SumsNoColumnsOfXForSymmetricWeights) {
  Params params = layer(130, 96, 320, {16, 32}, 0.5);
  params["zero_point_spread"] = 0;
  EXPECT_EQ(run_verified("bcsr_linear", "910b3", params).report.macs, 130 * 96 * 320 / 2);
}

TEST(BcsrLinear, SumsTheDeepestProductExactly) {
  constexpr Index kDepth = 32768;
  const Result result =
      run_verified("bcsr_linear", "910b3", layer(17, 1, kDepth, {1, 4}),
                   {{"x", array_of(f32, {17, kDepth}, std::vector<double>(17 * kDepth, 255))},
                    {"weight", Array(u8, {1, kDepth})},
                    {"zero_points", array_of(u8, {1}, {255})},
                    {"weight_scales", array_of(f32, {1}, {1})},
                    {"bias", Array(f32, {1})}});
  EXPECT_THAT(result.outputs.at("y").to_doubles(), ::testing::Each(-255.0 * 255 * kDepth));
}

TEST(BcsrLinear, SkipsEmptyBlocks) {
  const Report sparse = run_timed("bcsr_linear", "910b3", layer(256, 4096, 4096, {16, 32}, 0.1));
  const Report dense = run_timed("bcsr_linear", "910b3", layer(256, 4096, 4096, {16, 32}, 1));
  EXPECT_EQ(figure(sparse, "stored_blocks"), "3277");
  EXPECT_EQ(figure(sparse, "fill"), "1");
  EXPECT_EQ(sparse.macs, 3277 * 256 * 32 * (16 + 1));
  EXPECT_LE(2 * sparse.timing.value().cycles, dense.timing.value().cycles);
}

TEST(BcsrLinear, TakesTheSameCyclesWithoutValues) {
  const Params params = layer(40, 200, 300, {8, 1}, 0.02);
  EXPECT_EQ(run_timed("bcsr_linear", "910b3", params).timing.value().cycles,
            run_verified("bcsr_linear", "910b3", params).report.timing.value().cycles);
}

TEST(BcsrLinear, RefusesWhatItCannotRun) {
  EXPECT_THAT(refusal("bcsr_linear", "910a", {}), HasSubstr("data_move_nd2nz"));
  EXPECT_THAT(refusal("bcsr_linear", "910b3", {{"index_type", "u8"}}),
              HasSubstr("Use index_type=u16"));
  EXPECT_THAT(refusal("bcsr_linear", "910b3", {{"density", 1.5}}), HasSubstr("use 0 to 1"));
  EXPECT_THAT(refusal("bcsr_linear", "910b3", layer(1, 1, 1, {65536, 65536})),
              HasSubstr("in whole blocks"));
  const auto with_nan = [] {
    run_verified("bcsr_linear", "910b3", layer(1, 1, 2, {1, 1}),
                 {{"x", array_of(f32, {1, 2}, {1, NAN})}});
  };
  EXPECT_THAT(with_nan, ThrowsMessage<RequestError>(HasSubstr("x[0, 1] is nan")));
}

}  // namespace
}  // namespace tiksim::test
