#include <cmath>
#include <limits>

#include "chip/figures.hpp"
#include "kernels/running.hpp"

namespace tiksim::test {
namespace {

using enum Buffer;
using ::testing::Each;
using ::testing::HasSubstr;

const auto kChips = {"910a", "910b3"};

Params shape_of(Index batch, Index heads, Index seq, Index dim, Params more = {}) {
  more.insert({{"batch", batch}, {"heads", heads}, {"seq", seq}, {"dim", dim}});
  return more;
}

Array filled(DType type, const Shape& shape, double value) {
  return array_of(type, shape, std::vector(element_count(shape), value));
}

// The figures are those of MindSpore's kernel, run on a mock of TIK.
TEST(DsdMatmul, ReferenceScheduleMovesWhatTheOriginalDoes) {
  const Report report = run_timed("dsd_matmul", "910a", {{"schedule", "reference"}});
  EXPECT_EQ(report.bytes.at({GM, L1}), 3'932'160);
  EXPECT_EQ(report.bytes.at({L1, L0A}), 2'621'440);
  EXPECT_EQ(report.bytes.at({L1, L0B}), 5'242'880);
  EXPECT_EQ(report.bytes.at({L0C, UB}), 2'097'152);
  EXPECT_EQ(report.bytes.at({UB, GM}), 1'048'576);
  EXPECT_EQ(report.instructions.at(Op::data_move), 964);
  EXPECT_EQ(report.instructions.at(Op::load2d), 384);
  EXPECT_EQ(report.instructions.at(Op::mmad), 192);
  EXPECT_EQ(report.instructions.at(Op::vconv), 64);
  for (const auto& [buffer, kib] : {std::pair(L1, 104), {L0A, 32}, {L0B, 64}, {L0C, 32}, {UB, 48}})
    EXPECT_EQ(report.buffers[buffer].peak_bytes, kib * 1024) << name_of(buffer);
}

TEST(DsdMatmul, VerifiesWhereTheOriginalOverflows) {
  for (const char* chip : {"310", "910b3"}) {
    for (const char* schedule : {"reference", "tuned"}) {
      const Params choice{{"schedule", schedule}};
      run_verified("dsd_matmul", chip, shape_of(2, 5, 64, 16, choice));
      run_verified("dsd_matmul", chip, shape_of(1, 1, 1088, 144, choice));
      run_verified("dsd_matmul", chip, shape_of(1, 2, 192, 256, choice));
    }
  }
}

TEST(DsdMatmul, VerifiesWithOtherTilings) {
  for (const char* chip : kChips) {
    run_verified(
        "dsd_matmul", chip,
        shape_of(1, 3, 320, 80,
                 {{"tile_m", 48}, {"tile_n", 32}, {"tile_k", 48}, {"resident", 0}, {"cores", 2}}));
  }
}

TEST(DsdMatmul, SpreadsASingleHeadOverEveryCore) {
  for (const char* chip : kChips) {
    const Report report = run_verified("dsd_matmul", chip, {{"heads", 1}}).report;
    EXPECT_EQ(std::ssize(report.timing->cores), load_chip(chip).cube_cores);
  }
}

TEST(Attention, StepsVerifyOnRandomShapes) {
  Random random(4);
  for (int trial = 0; trial < 4; ++trial) {
    const Params shape = shape_of(random.integer(1, 2), random.integer(1, 5),
                                  64 * random.integer(1, 5), 16 * random.integer(1, 16));
    for (const char* kernel : {"dds_matmul", "dsd_grad", "dds_grad"}) {
      for (const char* chip : kChips) run_verified(kernel, chip, shape);
    }
  }
}

TEST(Attention, TheLargestShapeFits) {
  for (const char* kernel : {"dds_matmul", "dsd_matmul", "dsd_grad", "dds_grad"}) {
    for (const char* chip : kChips) run_timed(kernel, chip, shape_of(1, 1, 8192, 256));
  }
}

TEST(DdsGrad, LeavesRoomInUbToDrainTheCube) {
  run_timed("dds_grad", "910a", shape_of(1, 1, 5952, 256));
}

TEST(Attention, RefusesOtherShapesAndSaysWhatItTakes) {
  for (const char* kernel : {"dds_matmul", "dsd_grad", "dds_grad"}) {
    EXPECT_THAT(refusal(kernel, "910b3", {{"seq", 8256}}), HasSubstr("multiple of 64"));
    EXPECT_THAT(refusal(kernel, "910b3", {{"dim", 272}}), HasSubstr("256"));
    EXPECT_THAT(refusal(kernel, "910b3", {{"batch", 65535}, {"heads", 65535}}), HasSubstr("limit"));
  }
  EXPECT_THAT(refusal("sparse_attention", "310", {}), HasSubstr("vexp"));
  EXPECT_THAT(refusal("sparse_attention", "910b3", {{"tile_keys", 960}}), HasSubstr("of UB"));
  EXPECT_THAT(refusal("sparse_attention", "910b3", {{"scale", 1e30}}), HasSubstr("scale"));
}

/// The local weights of one block whose scores all equal `score`, under a uniform mask.
std::vector<double> uniform_weights(const char* chip, double score, double mask) {
  return run_verified("dds_matmul", chip, shape_of(1, 1, 64, 16),
                      {{"q", filled(DType::f16, {1, 4, 16, 16}, 1)},
                       {"k", filled(DType::f16, {1, 4, 16, 16}, score / 16)},
                       {"local_mask", filled(DType::f32, {4, 4, 16, 16}, mask)},
                       {"global_mask", filled(DType::f32, {1, 4, 16, 16}, mask)}})
      .outputs.at("p_local")
      .to_doubles();
}

TEST(DdsMatmul, SoftmaxHoldsFarFromZero) {
  for (const char* chip : kChips) {
    for (const auto& [score, mask] :
         {std::pair(-20.0, 0.0), {150, 0}, {9e5, 0}, {1, -1e4}, {1, -1e9}})
      EXPECT_THAT(uniform_weights(chip, score, mask), Each(static_cast<float>(half(1.0 / 80))));
    EXPECT_THAT(uniform_weights(chip, 1, -std::numeric_limits<double>::infinity()), Each(0));
  }
}

TEST(DdsMatmul, VerifiesWhereScoresRunIntoTheThousands) {
  Random random(7);
  const auto large = [&] {
    Array array(DType::f16, {8, 16, 16, 16});
    random.fill(array, -100, 100);
    return array;
  };
  run_verified("dds_matmul", "910b3", shape_of(1, 2, 256, 64), {{"q", large()}, {"k", large()}});
}

TEST(SparseAttention, VerifiesOnRandomShapes) {
  Random random(5);
  for (int trial = 0; trial < 24; ++trial) {
    const Index seq =
        one_of<Index>(random, {1, 65, 129, random.integer(2, 450), random.integer(2, 450)});
    Params params =
        shape_of(1, random.integer(1, 5), seq, 16 * one_of<Index>(random, {1, 2, 5, 16}));
    params["pattern"] = std::array{"dense", "causal", "fixed", "blocks"}[trial % 4];
    if (trial % 3 != 0) params["tile_keys"] = 64 * random.integer(1, 2);
    if (trial % 5 == 0) params["scale"] = one_of<double>(random, {-2, 0, 8});
    for (const char* chip : kChips) run_verified("sparse_attention", chip, params);
  }
}

TEST(SparseAttention, StreamsGlobalKeysThatDoNotFitInL1) {
  run_verified("sparse_attention", "910b3", shape_of(1, 1, 1500, 256));
  run_verified("sparse_attention", "910a", shape_of(1, 1, 3300, 256));
}

TEST(SparseAttention, SkipsMaskedBlocksAndGivesZerosWithoutKeys) {
  const Array mask = array_of(DType::u8, {1, 3, 3}, {1, 0, 1, 0, 0, 0, 0, 1, 0});
  for (const char* chip : kChips) {
    const Result result =
        run_verified("sparse_attention", chip, shape_of(1, 1, 192, 16, {{"pattern", "blocks"}}),
                     {{"block_mask", mask}});
    EXPECT_EQ(result.report.macs, 3 * 2 * 64 * 64 * 16);
    EXPECT_GT(result.report.instructions.at(Op::scalar_read), 0);
    const std::vector<double> y = result.outputs.at("y").to_doubles();
    EXPECT_THAT(std::vector(&y[64 * 16], &y[128 * 16]), Each(0));
  }
}

TEST(SparseAttention, RefusesAMaskThatThePatternWouldIgnore) {
  const Inputs mask{{"block_mask", filled(DType::u8, {4, 16, 16}, 1)}};
  EXPECT_THAT([&] { run(find_kernel("sparse_attention"), {.inputs = mask}); },
              ::testing::ThrowsMessage<RequestError>(HasSubstr("Set pattern=blocks")));
}

TEST(DsdMatmul, TunedScheduleKeepsUpWithHbm) {
  // w1, w2 and v are read once, and y is written once.
  constexpr double kCompulsoryBytes = 8.0 * 16 * 1024 * (64 + 256 + 128 + 128) * 2;
  for (const char* chip : kChips) {
    const double floor = kCompulsoryBytes / load_chip(chip).figures->shared.hbm_read_rate;
    const Report report = run_timed("dsd_matmul", chip, shape_of(8, 16, 1024, 128));
    EXPECT_LE(report.timing->cycles, 1.25 * floor) << chip;
  }
}

TEST(Attention, TunedAndFusedKernelsWinInSimulatedTime) {
  for (const char* chip : kChips) {
    EXPECT_GE(time_us("dsd_matmul", chip, {{"schedule", "reference"}}),
              2 * time_us("dsd_matmul", chip));
    const Params shape = shape_of(4, 16, 1024, 128);
    EXPECT_GE(time_us("dds_matmul", chip, shape) + time_us("dsd_matmul", chip, shape),
              1.5 * time_us("sparse_attention", chip, shape));
  }
}

}  // namespace
}  // namespace tiksim::test
