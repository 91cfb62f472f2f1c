// What calls compute, against values worked by hand.
#include "ascendc/rig.hpp"

namespace tiksim::test {
namespace {

using testing::ElementsAre;

TEST_F(AscendC, TheThreeFormsOfAMaskChooseTheirLanes) {
  EXPECT_THAT(compute(R"(
    uint64_t bits[2] = {0b101, 0};
    Adds(out, in, 10.0f, 2);
    Add(out[8], in[8], in[8], 1, 1, {1, 1, 1, 8, 8, 8});
    Muls(work, in[8], -1.0f, bits, 1, {1, 1, 8, 8});
    out(2) = work(0);
    out(3) = work(2);)",
                      10),
              ElementsAre(10, 11, -8, -10, 0, 0, 0, 0, 16, 0));
}

TEST_F(AscendC, CounterModeRunsPastOneRepeatAndStopsAtItsCount) {
  const std::vector<double> y = compute(R"(
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(130);
    Adds<float, false>(out, in, 1.0f, MASK_PLACEHOLDER, 1, {1, 1, 8, 8});
    SetMaskNorm();
    Adds(out[256], in, 1.0f, 0);)",
                                        257);
  EXPECT_THAT(std::vector({y[0], y[129], y[130], y[256]}), ElementsAre(1, 130, 0, 0));
}

TEST_F(AscendC, ReductionsOfAWholeTensor) {
  EXPECT_THAT(compute(R"(
    ReduceSum(out, in, work, 100);
    ReduceSum(out[1], in, work, 2, 70, 8);
    in.SetValue(5000, 1e6f);
    in.SetValue(7001, -3.0f);
    ReduceMax(out[2], in, work, 8100, true);
    ReduceMin(out[4], in, work, 8100, true);
    ReduceMax(out[6], in, work, 4999);
    auto index = out.ReinterpretCast<uint32_t>();
    out(3) = index.GetValue(3);
    out(5) = index.GetValue(5);)",
                      7),
              // The second is the sum of 64 r and 64 r + 1, for r from 0 to 69.
              ElementsAre(4950, 309190, 1e6, 5000, -3, 7001, 4998));
}

TEST_F(AscendC, SelectTakesATensorOrAScalarAndKeepsTheMask) {
  EXPECT_THAT(compute(R"(
    auto bits = work[512].ReinterpretCast<uint8_t>();
    Duplicate(work, 2.0f, 64);
    Compare(bits, in, work, CMPMODE::LT, 64);
    SetVectorMask<float>(4);
    Select<float, uint8_t, false>(out, bits, in, -1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, MASK_PLACEHOLDER, 1, {});
    Select(out[8], bits, in, work, SELMODE::VSEL_TENSOR_TENSOR_MODE, 4);)",
                      12),
              ElementsAre(0, 1, -1, -1, 0, 0, 0, 0, 0, 1, 2, 2));
}

TEST_F(AscendC, CastRoundsByItsModeAndIndicesCountUp) {
  const std::vector<double> y = compute(R"(
    auto whole = work.ReinterpretCast<int32_t>();
    Adds(in, in, 0.5f, 16);
    Cast(whole, in, RoundMode::CAST_RINT, 8);
    Cast(whole[8], in, RoundMode::CAST_ROUND, 8);
    Cast(out, whole, RoundMode::CAST_NONE, 16);
    CreateVecIndex(out[16], 7.0f, 150);)",
                                        167);
  EXPECT_THAT(std::vector({y[0], y[1], y[2], y[8], y[9], y[10], y[16], y[165], y[166]}),
              ElementsAre(0, 2, 2, 1, 2, 3, 7, 156, 0));
}

TEST_F(AscendC, ACountOfDataCopyIsRoundedDownAndTheReportSaysSo) {
  const Result result = run_entry(R"(LocalTensor<float> t(TPosition::VECIN, 0, 16);
    DataCopy(t, xGm, 16);
    PipeBarrier<PIPE_ALL>();
    DataCopy(yGm, t, 9);
    DataCopyPad(yGm[9], t[8], DataCopyExtParams{1, 4, 0, 0, 0});)");
  EXPECT_THAT(first_of_y(result, 11), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 0, 8, 0));
  EXPECT_THAT(result.report.notes, ElementsAre(says("body.h:4: DataCopy", "rounded down")));
}

TEST_F(AscendC, FourBitIntegersPackTwoToAByte) {
  EXPECT_THAT(compute(R"(
    auto halves = work.ReinterpretCast<half>();
    auto nibbles = work[512].ReinterpretCast<int4b_t>();
    Adds(in, in, -3.0f, 16);
    Cast(halves, in, RoundMode::CAST_NONE, 16);
    Cast(nibbles, halves, RoundMode::CAST_RINT, 16);
    Cast(halves, nibbles, RoundMode::CAST_NONE, 16);
    Cast(out[8], halves[0], RoundMode::CAST_NONE, 16);
    out.SetValue(0, nibbles.ReinterpretCast<uint8_t>().GetValue(0));)",
                      20),
              ElementsAre(0xED, 0, 0, 0, 0, 0, 0, 0, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7, 7));
}

TEST_F(AscendC, GathersAndResultRegisters) {
  EXPECT_THAT(compute(R"(
    auto offsets = work.ReinterpretCast<int32_t>();
    CreateVecIndex(offsets, 0, 64);
    Muls(offsets, offsets, 8, 64);
    Gather(work[64], in, offsets.ReinterpretCast<uint32_t>(), 4, 64);  // 1, 3, 5 and so on.
    auto bits = work[128].ReinterpretCast<uint8_t>();
    Compares(bits, work[64], 122.0f, CMPMODE::GT, 64);
    uint64_t kept = 0;
    GatherMask(out, work[64], bits.ReinterpretCast<uint32_t>(), true, 64, {1, 1, 8, 8}, kept);
    out.SetValue(3, kept);
    void (*by_pointer)(const LocalTensor<float>&, const LocalTensor<float>&, const int32_t&) = Sqrt<float>;
    by_pointer(out[8], in[16], 1);)",
                      9),
              ElementsAre(123, 125, 127, 3, 0, 0, 0, 0, 4));
}

TEST_F(AscendC, BlocksTakeTurnsThoughTheFirstLookAtAMarkSucceeds) {
  const Result result = run_entry(R"(
    GlobalTensor<int32_t> marks;
    marks.SetGlobalBuffer((__gm__ int32_t*)x);
    LocalTensor<int32_t> copy(TPosition::VECCALC, 0, 64);
    LocalTensor<float> total(TPosition::VECCALC, 256, 8);
    InitDetermineComputeWorkspace(marks, copy);
    WaitPreBlock(marks, copy);
    DataCopy(total, yGm, 8);
    total.SetValue(0, (PipeBarrier<PIPE_ALL>(), total.GetValue(0)) * 10 + GetBlockIdx() + 1);
    DataCopy(yGm, total, 8);
    NotifyNextBlock(marks, copy);)",
                                  "__vector__", 3);
  EXPECT_THAT(first_of_y(result, 1), ElementsAre(123));
}

TEST_F(AscendC, TheCubeIsDeducedAndKMayBePaddedTo16) {
  // a[i][k] = 16 i + k lies in L0A with 16 columns, of which the product takes 8. b is all ones.
  const Result result = run_entry(R"(
    LocalTensor<float> a1(TPosition::A1, 0, 512), a2(TPosition::A2, 0, 512);
    LocalTensor<float> b1(TPosition::B1, 2048, 128), b2(TPosition::B2, 0, 128), c(TPosition::CO1, 0, 512);
    DataCopy(a1, xGm, Nd2NzParams(1, 32, 16, 0, 16, 32, 1, 0));
    Nd2NzParams ones(1, 16, 8, 0, 8, 16, 1, 0);
    for (int i = 0; i < 128; ++i) y[1024 + i] = 1;
    DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(yGm);
    PipeBarrier<PIPE_ALL>();
    DataCopy(b1, yGm[1024], ones);
    PipeBarrier<PIPE_ALL>();
    for (int row = 0; row < 2; ++row) LoadData(a2[row * 256], a1[row * 128], {0, 2, 2, 0, 0, false, 0});
    LoadData(b2, b1, {0, 1, 1, 0, 0, false, 0});
    PipeBarrier<PIPE_ALL>();
    MmadParams product(32, 16, 8, 0, false, true);
    product.kDirectionAlign = true;
    Mmad(c, a2, b2, product);
    PipeBarrier<PIPE_ALL>();
    Fixpipe(yGm, c, FixpipeParamsV220(16, 32, 32, 16, false));)");
  const std::vector<double> y = first_of_y(result, 512);
  ASSERT_EQ(y.size(), 512);
  for (const int row : {0, 15, 16, 31}) EXPECT_EQ(y[row * 16 + 3], 128 * row + 28) << row;
}

TEST_F(AscendC, VectorCoresOfAMixedLaunchAreNumberedThroughAndMeet) {
  const Result result = run_entry(R"(
    if ASCEND_IS_AIC { return; }
    InitOutput(yGm[8 + 8 * GetBlockIdx()], 8, GetBlockIdx() + 10.0f * block_idx);
    SyncAll();
    if (GetBlockIdx() != 3) return;
    for (int core = 0; core < 4; ++core) y[core] = yGm.GetValue(8 + 8 * core);)",
                                  "__mix__(1, 2)", 2);
  EXPECT_THAT(first_of_y(result, 4), ElementsAre(0, 1, 12, 13));
}

TEST_F(AscendC, EachKindOfCoreGetsItsOwnBuildWhereTheSourceAsks) {
  EXPECT_THAT(first_of_y(run_entry(R"(
    #ifdef __DAV_C220_CUBE__
    static_assert(g_coreType == AIC);
    y[0] = 1;
    #else
    y[16] = 2;
    #endif)",
                                   "__mix__(1, 1)"),
                         17),
              testing::AllOf(testing::Contains(1), testing::Contains(2)));
}

TEST_F(AscendC, TimingOnlyComputesValuesOnlyForAKernelThatReadsThem) {
  options.timing_only = true;
  const std::string start = R"(LocalTensor<float> t(TPosition::VECIN, 0, 64);
    Duplicate(t, 3.0f, 64);
    Muls(t, t, 2.0f, 64);
    ReduceSum(t, t, t, 64);)";
  EXPECT_TRUE(run_entry(start).report.timing_only);
  EXPECT_THAT(first_of_y(run_entry(start + "y[0] = t.GetValue(0);"), 1), ElementsAre(384));
}

}  // namespace
}  // namespace tiksim::test
