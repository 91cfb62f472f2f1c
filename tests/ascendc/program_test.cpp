// Whole programs, entries and their scenarios.
#include "ascendc/rig.hpp"
#include "tiksim/runner.hpp"

namespace tiksim::test {
namespace {

using testing::ElementsAre;

constexpr const char* kTiling =
    "struct Part { int16_t offset; };\nstruct Tiling { float scale; uint32_t rows = 2; Part part; "
    "};\n";

/// Its name is also one of the C library's.
constexpr const char* kEntry = R"(#include "kernel_operator.h"
#include "tiling.h"
extern "C" __global__ __aicore__ void round(GM_ADDR y, Tiling tiling, int32_t extra) {  // 核函数
  for (uint32_t i = 0; i < tiling.rows; ++i) ((__gm__ float*)y)[i] = tiling.scale * i + tiling.part.offset + extra + BASE;
})";

TEST_F(AscendC, AProgramOfSeveralFilesLaunchesByNameAndMayExit) {
  write("inc/tiling.h", with_crlf_and_bom(kTiling));
  write("kernel.cpp", with_crlf_and_bom(kEntry));
  write("main.cpp", R"(#include <cstdlib>
    #include "aclrtlaunch_round.h"
    #include "tiling.h"
    int main(int, char** argv) {
      void* y;
      aclrtMalloc(&y, 16, ACL_MEM_MALLOC_HUGE_FIRST);
      Tiling tiling{3, 2, {-1}};
      ACLRT_LAUNCH_KERNEL(round)(1, nullptr, y, &tiling, std::atoi(argv[1]));
      float back[4];
      aclrtMemcpy(back, 16, y, 16, ACL_MEMCPY_DEVICE_TO_HOST);
      std::exit(back[1] - 17);
    })");
  write("s.toml", with_crlf_and_bom("kernel = 'main.cpp'\nsources = ['kernel.cpp']\ninclude = "
                                    "['inc']\ndefine = ['BASE=10']\nargs = ['5']\n"));
  Scenario scenario = load_scenario("s.toml");
  const Report report = run_scenario(scenario);
  EXPECT_EQ(report.program_status, 0);
  EXPECT_EQ(findings_of(report), "unwritten_output? 10");
  ASSERT_EQ(report.launch_list.size(), 1);
  EXPECT_EQ(report.launch_list[0].name, "round");
  EXPECT_TRUE(report.passed());

  // Once the program fails, the bytes that it read unwritten are an error.
  scenario.program.args = {"8"};
  const Report failed = run_scenario(scenario, {.out = "saved"});
  EXPECT_EQ(failed.program_status, 3);
  EXPECT_EQ(findings_of(failed), "unwritten_output 10");
  EXPECT_EQ(run_scenario(load_scenario("saved/scenario.toml")).program_status, 3);
}

TEST_F(AscendC, AnEntrysScalarsAndFieldsAreParameters) {
  write("tiling.h", kTiling);
  write("kernel.cpp", kEntry);
  Scenario scenario{.kernel = "kernel.cpp",
                    .params = {{"tiling.scale", 0.5}, {"tiling.part.offset", -4}},
                    .program = {.define = {"BASE"}, .entry = "round", .tensors = {{"y", "F32:2"}}}};
  const auto run = [&] { return Target(scenario).run(scenario, options_of(scenario)); };
  EXPECT_THAT(refusal_of(run), says("extra needs -p extra=VALUE"));
  scenario.params["extra"] = 100;
  EXPECT_THAT(run().outputs.at("y").to_doubles(), ElementsAre(97, 97.5));
  scenario.params["tiling.part.offset"] = 40000;
  EXPECT_THAT(refusal_of(run), says("tiling.part.offset", "-32768 to 32767"));
  scenario.params = {{"tiling.row", 1}};
  EXPECT_THAT(refusal_of(run), says("did you mean 'tiling.rows'"));
}

TEST_F(AscendC, TheCpuDebugModeAndTemplatesInMacros) {
  write("k.cpp", R"(#include "tikicpulib.h"
    template <class T, int kStep> __global__ [aicore] void step(GM_ADDR y) { *(__gm__ T*)y += kStep; }
    __global__ __aicore__ void twice(GM_ADDR y, GM_ADDR) { *(__gm__ int*)y *= 2; }
    #define STEP(n) step<int, n> << <1, nullptr, nullptr>> > (y)
    int main() {
      auto* y = (uint8_t*)AscendC::GmAlloc(4);
      *(int*)y = 1;
      STEP(4);
      ICPU_RUN_KF(twice, 1, y, nullptr);
      return *(int*)y;
    })");
  EXPECT_EQ(run_scenario({.kernel = "k.cpp"}).program_status, 10);

  Scenario entry{.kernel = "k.cpp", .program = {.entry = "step", .tensors = {{"y", "i32:1"}}}};
  EXPECT_THAT(refusal_of([&] { run_scenario(entry); }), says("step is a template"));
  entry.program.entry = "step<int, 3>";
  EXPECT_EQ(run_scenario(entry).instructions.at(Op::scalar_read), 1);
}

TEST_F(AscendC, AnEntryRunsWithoutItsBindingAndAClassMaySpecializeItsMembers) {
  write("k.asc", R"(#include <torch/extension.h>
    #include "kernel_operator.h"
    namespace ops {
    constexpr int kBase = 100;
    template <class Unused> struct Digits {
      template <int kCore = g_coreType> __aicore__ int operator()();
      template <> __aicore__ int operator()<AscendC::AIC>() { return 1; }
      template <> __aicore__ int operator()<AscendC::AIV>() { return 2; }
      template <class T> __aicore__ int of(T) { return 30; }
      template <> __aicore__ int of<float>(float) { return 40; }
    };
    __global__ __vector__ void fill(__gm__ int* y) { Digits<void> digits; *y = kBase + digits() + digits.of(1.0f); }
    at::Tensor fill(const at::Tensor& y) { fill<<<1, nullptr, c10_npu::stream()>>>(y.data()); return y; }
    }
    TORCH_LIBRARY(ops, m) { m.def("fill", &ops::fill); })");
  const Scenario scenario{.kernel = "k.asc",
                          .program = {.entry = "fill", .tensors = {{"y", "i32:1"}}}};
  EXPECT_THAT(Target(scenario).run(scenario, options_of(scenario)).outputs.at("y").to_doubles(),
              ElementsAre(142));
}

TEST_F(AscendC, AnOverReadInsideTheAllocationIsNoErrorAndOnePastItIs) {
  write("k.asc", R"(#include "kernel_operator.h"
    #include "acl/acl.h"
    __global__ __vector__ void load(GM_ADDR x, int count) {
      AscendC::GlobalTensor<float> xGm;
      xGm.SetGlobalBuffer((__gm__ float*)x, 5);
      AscendC::DataCopy(AscendC::LocalTensor<float>(AscendC::TPosition::VECIN, 0, 64), xGm, count);
    }
    int main(int, char** argv) {
      uint8_t* x;
      aclrtMalloc((void**)&x, 20, ACL_MEM_MALLOC_HUGE_FIRST);
      aclrtMemset(x, 20, 0, 20);
      load<<<1, nullptr, nullptr>>>(x, atoi(argv[1]));
    })");
  EXPECT_EQ(findings_of(run_scenario({.kernel = "k.asc", .program = {.args = {"16"}}})), "");
  EXPECT_EQ(findings_of(run_scenario({.kernel = "k.asc", .program = {.args = {"24"}}})),
            "out_of_bounds 6");
}

TEST_F(AscendC, ExplainNamesTheUsersCallsAndQueues) {
  const Report report =
      run_scenario({.kernel = repository() / "kernels/tutorial/axpy.asc"}, {.explain = "y[5]"});
  EXPECT_THAT(to_text(report),
              says("main returned 0", "outQueue[5]", "Muls", "inQueueX[5]", "x[5]"));
}

TEST_F(AscendC, RequestsThatDoNotFitAreRefused) {
  const std::string axpy = repository() / "kernels/tutorial/axpy.asc";
  const auto refusal = [](const Scenario& scenario) {
    return refusal_of([&] { run_scenario(scenario); });
  };
  EXPECT_THAT(refusal({.kernel = axpy, .chip = "310"}), says("910B"));
  EXPECT_THAT(refusal({.kernel = axpy, .params = {{"tile", 8}}}), says("--entry"));
  EXPECT_THAT(refusal({.kernel = axpy, .program = {.entry = "axp"}}), says("did you mean 'axpy'"));
  EXPECT_THAT(refusal({.kernel = "matmul", .program = {.define = {"A"}}}), says("is not Ascend C"));
}

}  // namespace
}  // namespace tiksim::test
