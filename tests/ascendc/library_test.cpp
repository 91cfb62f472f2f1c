// Ascend C's high-level library, against formulas in double precision.
#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "ascendc/rig.hpp"

namespace tiksim::test {
namespace {

using Values = std::vector<double>;

struct Formula {
  std::string call;
  double (*exact)(double);
  double from, to;
};

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

double gelu(double x) {
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

/// Within 1e-5, relative or absolute. The manual asks for 1e-4 in f32.
void expect_near(const Values& got, Index first, const Values& exact, const std::string& what) {
  ASSERT_GE(std::ssize(got), first + std::ssize(exact));
  for (Index i = 0; i < std::ssize(exact); ++i)
    ASSERT_NEAR(got[first + i], exact[i], 1e-5 * std::max(1.0, std::abs(exact[i])))
        << what << ' ' << i;
}

TEST_F(AscendC, TheMathFunctionsAreAccurateAlsoWhenTheyWorkInPieces) {
  const std::vector<Formula> formulas{
      {"Sin", std::sin, -1000, 1000},
      {"Cos", std::cos, -1000, 1000},
      {"Tan", std::tan, -1.5, 1.5},
      {"Asin", std::asin, -1, 1},
      {"Acos", std::acos, -1, 1},
      {"Atan", std::atan, -40, 40},
      {"Sinh", std::sinh, -20, 20},
      {"Cosh", std::cosh, -20, 20},
      {"Tanh", std::tanh, -30, 30},
      {"Asinh", std::asinh, -50, 50},
      {"Acosh", std::acosh, 1, 65},
      {"Atanh", std::atanh, -0.875, 0.875},
      {"Erf", std::erf, -5, 5},
      {"Erfc", std::erfc, -5, 5},
      {"Log", std::log, 0.125, 90},
      {"Log2", std::log2, 0.125, 90},
      {"Log10", std::log10, 0.125, 90},
      {"Floor", std::floor, -8, 8},
      {"Ceil", std::ceil, -8, 8},
      {"Round", std::nearbyint, -8, 8},
      {"Trunc", std::trunc, -8, 8},
      {"Frac", [](double x) { return x - std::trunc(x); }, -8, 8},
      {"Sign", [](double x) { return x == 0 ? 0 : std::copysign(1.0, x); }, -8, 8},
      {"Sigmoid", sigmoid, -100, 100},
      {"Silu", [](double x) { return x * sigmoid(x); }, -100, 100},
      {"Gelu", gelu, -30, 30},
      {"FasterGelu", [](double x) { return x * sigmoid(1.702 * x); }, -30, 30}};
  constexpr Index kPoints = 256;  // A power of two, so that the arguments are exact.
  std::string body = "auto space = work.ReinterpretCast<uint8_t>(); auto v = in[4096];\n";
  for (Index i = 0; const Formula& formula : formulas) {
    body += fmt::format(
        "Muls(v, in, float({}), 256); Adds(v, v, float({}), 256); {}(out[{}], v, space, 256);\n",
        (formula.to - formula.from) / kPoints, formula.from, formula.call, kPoints * i++);
  }
  const Values got = compute(body, kLength);
  for (Index i = 0; const Formula& formula : formulas) {
    Values exact(kPoints);
    for (Index at = 0; at < kPoints; ++at)
      exact[at] = formula.exact(formula.from +
                                (formula.to - formula.from) * static_cast<double>(at) / kPoints);
    expect_near(got, kPoints * i++, exact, formula.call);
  }
}

TEST_F(AscendC, SoftmaxNormsAndSumsFollowTheirFormulasOnPaddedRows) {
  // 3 rows of 70 in a pitch of 72, which hold 4 sin(i).
  const Values got = compute(R"(
    auto space = in[4096].ReinterpretCast<uint8_t>();
    auto v = in[1024], sum = work, max = work[64], gamma = work[128], beta = work[256];
    Sin(v, in, space, 216);
    Muls(v, v, 4.0f, 216);
    Duplicate(gamma, 2.0f, 72);
    Duplicate(beta, 0.5f, 72);
    SoftMax(out, sum, max, v, space, {}, {3, 72, 3, 70});
    SoftmaxFlashV2<float, true>(out[256], out[512], out[576], v, out[640], sum, max, space, {},
                                {3, 72, 3, 70});
    RmsNorm(out[1024], v, gamma, space, 0.25f, {1, 3, 72, 70});
    LayerNorm(out[1280], out[1536], out[1544], v, gamma, beta, space, 0.25f, {1, 3, 72, 70});
    Sum(out[2048], v, space, {3, 72, 70});
    const uint32_t shape[] = {3, 70};
    ReduceMax<float, Pattern::Reduce::RA>(out[2304], v, space, shape, true);)",
                             kLength);
  Values largest(70, -4);
  for (Index row = 0; row < 3; ++row) {
    Values x(70);
    for (Index i = 0; i < 70; ++i) {
      x[i] = 4 * std::sin(72 * row + i);
      largest[i] = std::max(largest[i], x[i]);
    }
    const auto each = [&](const auto& formula) {
      Values values;
      std::ranges::transform(x, back_inserter(values), formula);
      return values;
    };
    const auto sum_of = [](const Values& values) {
      return std::reduce(values.begin(), values.end());
    };
    const double top = std::ranges::max(x);
    const Values powers = each([&](double v) { return std::exp(v - top); });
    const double mean = sum_of(x) / 70;
    const double square = sum_of(each([](double v) { return v * v; })) / 70;
    const double variance = square - mean * mean;

    expect_near(got, 72 * row, each([&](double v) { return std::exp(v - top) / sum_of(powers); }),
                "SoftMax");
    expect_near(got, 256 + 72 * row, powers, "the flash form does not divide");
    expect_near(got, 512 + 8 * row, Values(8, 2 * sum_of(powers)), "its sum takes in the old one");
    expect_near(got, 1024 + 72 * row,
                each([&](double v) { return 2 * v / std::sqrt(square + 0.25); }), "RmsNorm");
    expect_near(got, 1280 + 72 * row,
                each([&](double v) { return 2 * (v - mean) / std::sqrt(variance + 0.25) + 0.5; }),
                "LayerNorm");
    expect_near(got, 1544 + row, {variance}, "the variance");
    expect_near(got, 2048 + row, {70 * mean}, "Sum");
  }
  expect_near(got, 2304, largest, "ReduceMax");
}

TEST_F(AscendC, BroadcastPowerQuantAndTopKGiveHandWorkedValues) {
  const Values got = compute(R"(
    auto space = in[4096].ReinterpretCast<uint8_t>();
    const uint32_t to[] = {2, 8}, column[] = {2, 1}, row[] = {1, 8};
    Broadcast<float, 2, 1>(out, in[8], to, column, space);
    Broadcast<float, 2, 0>(out[16], in[8], to, row, space);
    Adds(work, in, -2.0f, 64);
    Power(out[32], work, 3.0f, space, 4);
    auto bytes = work[256].ReinterpretCast<int8_t>();
    auto halves = work[512].ReinterpretCast<half>();
    AscendQuant(bytes, work, space, 50.0f, 1.0f, 32);
    Cast(halves, bytes, RoundMode::CAST_NONE, 32);
    Cast(out[40], halves, RoundMode::CAST_NONE, 8);
    Mul(work, work, work, 64);
    auto places = work[768].ReinterpretCast<int32_t>();
    TopK<float>(out[48], places, work, {}, {}, space, 3, {}, {1, 64, 40});
    Cast(out[56], places, RoundMode::CAST_NONE, 3);)",
                             64);
  expect_near(got, 6, {8, 8, 9, 9}, "a column");
  expect_near(got, 22, {14, 15, 8, 9}, "a row");
  expect_near(got, 32, {-8, -1, 0, 1}, "Power");
  expect_near(got, 40, {-99, -49, 1, 51, 101, 127}, "AscendQuant");
  expect_near(got, 48, {37 * 37, 36 * 36, 35 * 35}, "TopK");
  expect_near(got, 56, {39, 38, 37}, "its indices");
}

TEST_F(AscendC, ATemporaryThatIsTooSmallOrStillInUseIsAFindingAtTheUsersLine) {
  const std::string start = R"(LocalMemAllocator<> ub;
    auto v = ub.Alloc<float>(512), busy = ub.Alloc<float>(2048);
    Duplicate(v, 1.0f, 512);
  )";
  const Report small = run_entry(start + "Erf(v, v, ub.Alloc<uint8_t>(32), 512);").report;
  EXPECT_EQ(findings_of(small), "capacity 4");
  EXPECT_THAT(to_text(small), says("Erf", "temporary space", "32 B", "TmpSize"));
  EXPECT_THAT(findings_of(run_entry(start + R"(DataCopy(busy, xGm, 2048);
    Erf(v, v, busy.ReinterpretCast<uint8_t>(), 512);)")
                              .report),
              testing::StartsWith("race 4 5"));
}

TEST_F(AscendC, WhatTemplateLibrariesRelyOnRuns) {
  write("k.asc", R"(#include "kernel_operator.h"
    #include "acl/acl.h"
    using namespace AscendC;
    template <class T> struct Kernel {
      struct Base { Base(int given) : blocks(given) {} int blocks; };
      template <int kKind = 0> struct Params;
      template <> struct Params<1> : Base { Params() : Base(1) {} };
      template <> struct Params<2> : Base { Params() : Base(0) {} };
      __aicore__ void operator()(__gm__ int* y) {
        TBuf<TPosition::C2PIPE2GM> scales;
        TBuf<TPosition::A1> tiles;
        TPipe pipe;
        pipe.InitBuffer(scales, 7 * 1024);
        y[0] = 100 * (7 / Params<2>().blocks) + 10 * (7 % Params<2>().blocks) + Params<1>().blocks;
      }
    };
    template <class Any> __global__ __aicore__ void adapter(__gm__ int* y) {
      if ASCEND_IS_AIC Any()(y);
    }
    int main() {
      int *y, result = 0;
      aclrtMalloc((void**)&y, 4, ACL_MEM_MALLOC_HUGE_FIRST);
      adapter<Kernel<half>><<<1, nullptr, nullptr>>>(y);
      aclrtMemcpy(&result, 4, y, 4, ACL_MEMCPY_DEVICE_TO_HOST);
      return aclrtFreeHost(&result) == ACL_SUCCESS ? 1 : result;
    })");
  const Scenario scenario{.kernel = "k.asc"};
  const Report report = Target(scenario).run(scenario, options).report;
  EXPECT_EQ(report.program_status, 71);
#ifdef __x86_64__
  EXPECT_EQ(findings_of(report), "numeric? 14");
#endif
}

TEST_F(AscendC, AFindingInATemplateLibraryLeadsToTheLineThatCalledIt) {
  write("include/tiles.h", R"(#include "kernel_operator.h"
    template <int kCount> struct Tile {
      __forceinline__[aicore] void clear() { AscendC::Duplicate(data[1], 0.0f, kCount); }
      __aicore__ inline void start() { clear(); }
      AscendC::LocalTensor<float> data{AscendC::TPosition::VECCALC, 0, 2 * kCount};
    };)");
  write("src/k.asc", R"(#include "tiles.h"
    __global__ __vector__ void k() {
      Tile<64>().start();
    })");
  const Scenario scenario{.kernel = "src/k.asc", .program = {.include = {"include"}, .entry = "k"}};
  EXPECT_THAT(to_text(Target(scenario).run(scenario, options).report),
              says("misaligned", "tiles.h:3", "k.asc:3"));
}

}  // namespace
}  // namespace tiksim::test
