// What is a hazard in Ascend C, and how it is worded. Each body starts on line 1.
#include "ascendc/rig.hpp"

namespace tiksim::test {
namespace {

constexpr const char* kQueue =
    "TPipe pipe; TQue<TPosition::VECIN, 1> inQueue; pipe.InitBuffer(inQueue, 1, 256);\n";

std::string first_message(const Result& result) {
  return result.report.findings.empty() ? "" : result.report.findings[0].message;
}

TEST_F(AscendC, TheCompilerOrdersVectorAndScalarWorkUnlessItIsOff) {
  const std::string body = R"(LocalTensor<float> t(TPosition::VECCALC, 0, 64);
    Duplicate(t, 1.0f, 64);
    Adds(t, t, 1.0f, 64);)";
  const Report ordered = run_entry(body + "t.GetValue(0);").report;
  EXPECT_EQ(findings_of(ordered), "");
  options.auto_sync = false;
  const Result raced = run_entry(body);
  EXPECT_EQ(findings_of(raced.report), "race 2 3");
  EXPECT_THAT(first_message(raced), says("t[0..63]", "PipeBarrier<PIPE_V>()"));
}

TEST_F(AscendC, TheCompilerDoesNotOrderACopy) {
  const Result result = run_entry(R"(LocalTensor<float> t(TPosition::VECCALC, 0, 64);
    DataCopy(t, xGm, 64);
    Adds(t, t, 1.0f, 64);)");
  EXPECT_EQ(findings_of(result.report), "race 2 3");
  EXPECT_THAT(first_message(result), says("SetFlag<HardEvent::MTE2_V>(id)"));
}

TEST_F(AscendC, AnEarlyFreeTensorIsARaceWithBothLines) {
  const Result result =
      run_entry(std::string(kQueue) + R"(LocalTensor<float> sum(TPosition::VECCALC, 256, 64);
    for (int i = 0; i < 2; ++i) {
      auto t = inQueue.AllocTensor<float>();
      DataCopy(t, xGm, 64);
      inQueue.EnQue(t);
      inQueue.FreeTensor(t = inQueue.DeQue<float>());
      Abs(sum, t, 64);
    })");
  EXPECT_EQ(findings_of(result.report), "race 8 5");
  EXPECT_THAT(first_message(result), says("inQueue[0..63]", "FreeTensor only after the last read"));
}

TEST_F(AscendC, MisuseOfAQueueNamesItAndItsLines) {
  const auto findings = [&](const std::string& body) {
    return findings_of(run_entry(kQueue + body).report);
  };
  EXPECT_EQ(findings("inQueue.AllocTensor<half>();\ninQueue.AllocTensor<half>();"),
            "deadlock 3 2 1");
  EXPECT_EQ(findings("inQueue.DeQue<half>();"), "deadlock 2");
  EXPECT_EQ(
      findings(
          "auto t = inQueue.AllocTensor<half>(); inQueue.FreeTensor(t);\ninQueue.FreeTensor(t);"),
      "flag_overflow 3");
  EXPECT_EQ(findings("decltype(inQueue) other; pipe.InitBuffer(other, 1, 32);"
                     "for (int i = 0; i < 2; ++i) other.FreeTensor(inQueue.AllocTensor<half>());"),
            "");
  EXPECT_EQ(findings("TBuf<> unready;\nunready.Get<half>();"), "capacity 3");
  EXPECT_THAT(
      first_message(run_entry(kQueue + std::string("TBuf<> big; pipe.InitBuffer(big, 196608);"))),
      says("big needs 196,608 B", "196,352 B left"));
}

TEST_F(AscendC, PoolsShareTheirBytesAndAQueueOfDepth0WorksInPlace) {
  const Result result = run_entry(R"(TPipe pipe; TBufPool<TPosition::VECCALC> first, second;
    pipe.InitBufPool(first, 1024);
    pipe.InitBufPool(second, 1024, first);
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 0> through;
    first.InitBuffer(through, 1, 32);
    for (int i = 0; i < 2; ++i) {
      LocalTensor<float> t;
      through.AllocTensor(t);
      DataCopy(t, xGm[8 + 8 * i], 8);
      through.EnQue(t);
      through.DeQue(t);
      DataCopy(yGm[8 * i], t, 8);
      through.FreeTensor(t);
    }
    first.Reset();
    TBuf<> reused;
    second.InitBuffer(reused, 32);
    y[16] = reused.Get<float>().GetValue(1);)");
  const std::vector<double> y = first_of_y(result, 17);
  EXPECT_THAT(std::vector({y[0], y[15], y[16]}), testing::ElementsAre(8, 23, 17));
  EXPECT_EQ(result.report.buffers[Buffer::UB].peak_bytes, 1024);
}

TEST_F(AscendC, ARawPointerIsCheckedAndNotOrdered) {
  const Result raced = run_entry(R"(LocalTensor<half> t(TPosition::VECCALC, 64, 128);
    Duplicate(t, 1, 128);
    float seen = ((__ubuf__ half*)t.GetPhyAddr())[3];
    y[0] = seen;)");
  EXPECT_EQ(findings_of(raced.report), "race 2 3");
  EXPECT_THAT(first_message(raced), says("t[3]"));
  EXPECT_EQ(raced.report.instructions.at(Op::scalar_read), 1);
  EXPECT_EQ(raced.outputs.at("y").to_doubles()[0], 1);

  EXPECT_EQ(findings_of(run_entry("y[0] = 1;\ny[8192] = 1;").report), "out_of_bounds 2");
  EXPECT_EQ(findings_of(run_entry("y[0] = 1;", "__aicore__", 2).report), "race 1 1");
}

TEST_F(AscendC, TheScalarCacheIsCleanedOrBypassed) {
  const auto pass = [&](const std::string& store) {
    return findings_of(
        run_entry("if (GetBlockIdx() == 0) " + store +
                      "\nSyncAll();\nif (GetBlockIdx() == 1) yGm.SetValue(16, yGm.GetValue(0));",
                  "__vector__", 2)
            .report);
  };
  EXPECT_EQ(pass("y[0] = 1;"), "race 1 3");
  EXPECT_EQ(pass("y[0] = 1, DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(yGm);"),
            "");
  EXPECT_EQ(pass("WriteGmByPassDCache(y, 1), DataSyncBarrier<MemDsbT::DDR>();"), "");
}

TEST_F(AscendC, CoresMeetThroughMarks) {
  const Result result = run_entry(R"(
    GlobalTensor<int32_t> marks;
    marks.SetGlobalBuffer((__gm__ int32_t*)y + 4096);
    LocalMemAllocator<> ub;
    auto word = ub.Alloc<int32_t>(32);
    auto row = ub.Alloc<float>(8);
    const int me = GetBlockIdx();
    if (me > 0) IBWait(marks, word, me - 1, 0);
    DataCopy(row, me > 0 ? yGm[8 * me - 8] : xGm[8], 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(yGm[8 * me], row, 8);
    IBSet(marks, word, me, 0);
    if (me < 2) SyncAll(marks[512], word, 2);
    if (me == 0) DataCopy(row, yGm[8], 8);)",
                                  "__vector__", 3);
  EXPECT_EQ(first_of_y(result, 17).at(16), 8);
}

TEST_F(AscendC, AnEndlessLoopOnAPointerIsStopped) {
  options.max_instructions = 1000;
  EXPECT_EQ(findings_of(run_entry("while (x[0] == 0) {}").report), "deadlock 1");
}

TEST_F(AscendC, WorkThatNoCoreDoesIsNotSilent) {
  EXPECT_EQ(
      findings_of(run_entry("LocalTensor<float> t(TPosition::VECIN, 0, 8);\nDuplicate(t, 1, 8);",
                            "__cube__")
                      .report),
      "unsupported? 2");
  EXPECT_THAT(refusal_of([&] { run_entry("\nAscendC::NoSuchCall<half>(xGm);"); }),
              says("body.h:2: tiksim does not provide AscendC::NoSuchCall"));
}

TEST_F(AscendC, AnAssertionAndADumpNameTheirLines) {
  const Report report =
      run_entry("DumpTensor(xGm[2], 7, 2);\nassert(block_num == 2, \"%d blocks\\n\", block_num);")
          .report;
  EXPECT_EQ(findings_of(report), "crash 2");
  ASSERT_EQ(report.printed.size(), 1);
  EXPECT_EQ(report.printed[0].text, "desc=7: x[2..3] = 2 3");
}

}  // namespace
}  // namespace tiksim::test
