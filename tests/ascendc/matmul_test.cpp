// The Matmul class against plain loops, on whole numbers so that every order of summation agrees.
#include "tiksim/ascendc/matmul.hpp"

#include <fmt/format.h>

#include <random>

#include "ascendc/rig.hpp"
#include "tiksim/chips.hpp"

namespace tiksim::test {
namespace {

using ascendc::CubeTiling;
using ascendc::TilingWish;

constexpr const char* kProduct = R"(#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;
template <class T> using In = MatmulType<TPosition::GM, CubeFormat::ND, T, true>;
template <class T> using Out = MatmulType<TPosition::GM, CubeFormat::ND, T>;
template <class T> GlobalTensor<T> tensor(__gm__ T* start) {
  GlobalTensor<T> made;
  made.SetGlobalBuffer(start);
  return made;
}
__global__ KERNEL void product(__gm__ IN* a, __gm__ IN* b, __gm__ SUM* bias, __gm__ SUM* c,
                               GM_ADDR workspace, TCubeTiling tiling, int turns, bool by_tiles) {
  TPipe pipe;
  Matmul<In<IN>, In<IN>, Out<SUM>, Out<SUM>, CONFIG> mm;
  REGIST_MATMUL_OBJ(&pipe, workspace, mm, &tiling);
  if (GetBlockIdx() > 0) return;
  mm.SetTensorA(tensor(a), turns & 1);
  mm.SetTensorB(tensor(b), turns & 2);
  if (tiling.isBias) mm.SetBias(tensor(bias));
  if (!by_tiles) mm.IterateAll(tensor(c));
  while (by_tiles && mm.Iterate()) mm.GetTensorC(tensor(c));
  mm.End();
})";

struct Build {
  DType input;
  std::vector<std::string> define;
};

const Build kHalfOnCube{
    DType::f16, {"IN=half", "SUM=float", "CONFIG=CFG_MDL", "KERNEL=__cube__", "ASCENDC_CUBE_ONLY"}};

class Matmul : public AscendC {
 protected:
  Index from(Index least, Index most) {
    return std::uniform_int_distribution<Index>(least, most)(random_);
  }

  static CubeTiling tiling_for(TilingWish wish) {
    wish.l1 = 512 * 1024;
    wish.l0a = wish.l0b = 64 * 1024;
    wish.l0c = 128 * 1024;
    wish.bias_table = 1024;
    CubeTiling tiling;
    EXPECT_TRUE(choose_tiling(wish, tiling));
    tiling.M = static_cast<int>(wish.shape[0]);
    tiling.N = static_cast<int>(wish.shape[1]);
    tiling.Ka = tiling.Kb = static_cast<int>(wish.shape[2]);
    return tiling;
  }

  /// Bit 0 of `turns` transposes A, and bit 1 B.
  Report multiply(const Build& build, const CubeTiling& tiling, Index turns = 0,
                  bool by_tiles = false) {
    const Index m = tiling.M, n = tiling.N, k = tiling.Ka;  // NOLINT(readability-isolate-*)
    const DType sum = build.input == DType::i8 ? DType::i32 : DType::f32;
    options.inputs = {{"a", numbers(build.input, m * k)},
                      {"b", numbers(build.input, k * n)},
                      {"bias", numbers(sum, n)},
                      {"c", Array(sum, {m * n})}};
    options.params = {{"turns", turns}, {"by_tiles", by_tiles}};
#define TIKSIM_GIVE(field) options.params["tiling." #field] = Index{tiling.field};
    TIKSIM_CUBE_FIELDS(TIKSIM_GIVE)
#undef TIKSIM_GIVE
    write("k.asc", kProduct);
    const Scenario scenario{.kernel = "k.asc",
                            .program = {.define = build.define, .entry = "product"}};
    const Result result = Target(scenario).run(scenario, options);
    if (!result.report.findings.empty()) return result.report;

    const std::vector<double> a = std::get<Array>(options.inputs.at("a")).to_doubles();
    const std::vector<double> b = std::get<Array>(options.inputs.at("b")).to_doubles();
    const std::vector<double> bias = std::get<Array>(options.inputs.at("bias")).to_doubles();
    std::vector<double> c;
    for (Index row = 0; row < m; ++row) {
      for (Index col = 0; col < n; ++col) {
        c.push_back(tiling.isBias != 0 ? bias[col] : 0);
        for (Index i = 0; i < k; ++i) {
          c.back() += a[turns % 2 == 1 ? i * m + row : row * k + i] *
                      b[turns >= 2 ? col * k + i : i * n + col];
        }
      }
    }
    EXPECT_EQ(result.outputs.at("c").to_doubles(), c);
    return result.report;
  }

 private:
  Array numbers(DType type, Index count) {
    Array array(type, {count});
    for (Index i = 0; i < count; ++i) array.set(i, static_cast<double>(from(-3, 3)));
    return array;
  }

  std::mt19937 random_{7};  // NOLINT(bugprone-random-generator-seed): a failure must repeat
};

TEST_F(Matmul, AnyShapeTransposeAndTilingGivesTheProduct) {
  const std::vector<Build> builds{
      kHalfOnCube,
      {DType::f32, {"IN=float", "SUM=float", "CONFIG=CFG_NORM", "KERNEL=__aicore__"}},
      {DType::i8, {"IN=int8_t", "SUM=int32_t", "CONFIG=CFG_MDL", "KERNEL=__aicore__"}}};
  for (const Build& build : builds) {
    for (Index trial = 0; trial < 16; ++trial) {
      TilingWish wish{.shape = {from(1, 100), from(1, 100), from(1, 150)}};
      wish.most_base = {32 * from(1, 3), 32 * from(1, 3), 32 * from(1, 3)};
      wish.a_bits = wish.b_bits = 8 * size_of(build.input);
      wish.a_transposed = trial % 2 == 1;
      wish.b_transposed = trial % 4 >= 2;
      wish.has_bias = from(0, 1) == 1;
      wish.order = from(0, 1);
      CubeTiling tiling = tiling_for(wish);
      for (int* field : {&tiling.stepM, &tiling.stepN, &tiling.stepKa, &tiling.stepKb,
                         &tiling.dbL0A, &tiling.dbL0C})
        *field = static_cast<int>(from(1, 2));
      tiling.depthA1 = tiling.stepM * tiling.stepKa * static_cast<int>(from(1, 2));
      tiling.depthB1 = tiling.stepN * tiling.stepKb * static_cast<int>(from(1, 2));
      SCOPED_TRACE(fmt::format("{}, trial {}", build.define[0], trial));
      const Report report = multiply(build, tiling, trial % 4, from(0, 1) == 1);
      EXPECT_EQ(findings_of(report), "") << to_text(report);
    }
  }
}

TEST_F(Matmul, TheTilingShowsInBytesAndTimeAndOneThatDoesNotFitIsAFinding) {
  CubeTiling tiling = tiling_for({.shape = {128, 128, 256}, .base = {64, 64, 64}});
  const auto run_with = [&](int step, int depth) {
    tiling.stepKa = tiling.stepKb = step;
    tiling.depthA1 = tiling.depthB1 = depth;
    return multiply(kHalfOnCube, tiling);
  };
  // Each of the 4 tiles of C needs 32 KiB of A and as much of B. With all of K in two buffers, each
  // of these panels is loaded only once.
  const Report single = run_with(1, 1);
  const Report resident = run_with(4, 8);
  EXPECT_THAT(to_text(single), says("GM to L1", "262,144"));
  EXPECT_THAT(to_text(resident), says("GM to L1", "131,072"));
  EXPECT_LT(resident.timing.value().cycles, single.timing.value().cycles);
  EXPECT_GT(resident.library_share, 0.9);

  const Report too_deep = run_with(32, 64);
  EXPECT_EQ(findings_of(too_deep), "capacity 20");
  EXPECT_THAT(to_text(too_deep), says("1,048,576 B of L1", "steps and depths"));
}

TEST_F(AscendC, TheScalarUnitPaysForEachQueueCall) {
  const auto scalar_cycles = [&](const char* cost) {
    options.chip = load_chip("910b3", {{"calls.queue_cycles", cost}});
    const Result result = run_entry(R"(
      TPipe pipe;
      TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
      pipe.InitBuffer(queue, 1, 256);
      auto tile = queue.AllocTensor<float>();
      DataCopy(tile, xGm, 64);
      queue.EnQue(tile);
      DataCopy(yGm, queue.DeQue<float>(), 64);
      queue.FreeTensor(tile);)");
    return result.report.timing.value().pipes[Pipe::S].busy_us * 1800;
  };
  EXPECT_NEAR(scalar_cycles("100") - scalar_cycles("0"), 400, 0.01);
}

TEST_F(Matmul, TheHostsTilingCoversTheProductAndFitsTheBuffers) {
  for (Index trial = 0; trial < 300; ++trial) {
    TilingWish wish{.shape = {from(1, 9000), from(1, 9000), from(1, 9000)}, .cores = from(1, 48)};
    wish.a_bits = wish.b_bits = 8 << from(0, 2);
    const CubeTiling t = tiling_for(wish);
    const Index size = wish.a_bits / 8;
    EXPECT_EQ(ceil_div(t.M, t.singleCoreM) * ceil_div(t.N, t.singleCoreN), t.usedCoreNum);
    EXPECT_LE(t.usedCoreNum, wish.cores);
    EXPECT_LE(size * t.baseM * t.baseK * t.dbL0A, 64 * 1024);
    EXPECT_LE(size * t.baseN * t.baseK * t.dbL0B, 64 * 1024);
    EXPECT_LE(4 * t.baseM * t.baseN * t.dbL0C, 128 * 1024);
    EXPECT_LE(size * t.baseK * (t.baseM * t.depthA1 + t.baseN * t.depthB1), 512 * 1024);
  }
  const CubeTiling large = tiling_for({.shape = {8192, 8192, 8192}, .cores = 16});
  EXPECT_THAT((std::array{large.usedCoreNum, large.baseM, large.baseN, large.baseK}),
              testing::ElementsAre(16, 128, 256, 64));
}

TEST_F(Matmul, AVectorCoreGetsBatchesAndAddsToC) {
  // x holds 0, 1, 2 and so on. Each B is 1 in its first column, so C's holds the sums of A's rows.
  headers += "#include \"lib/matmul_intf.h\"\n";
  const Result result = run_entry(R"(
    TPipe pipe;
    using Type = MatmulType<TPosition::GM, CubeFormat::ND, float, false, LayoutMode::NORMAL>;
    Matmul<Type, Type, Type> mm;
    TCubeTiling tiling{1, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 2, 2, 1, 1};
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
    if (GetBlockIdx() > 0) return;
    for (int row = 0; row < 16; ++row) yGm.SetValue(4096 + 16 * row, 1);
    DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(yGm);
    mm.SetTensorA(xGm);
    mm.SetTensorB(yGm[4096]);
    mm.IterateBatch(yGm, 2, 1, false);
    mm.IterateAll(yGm, 1);
    mm.End();)");
  const std::vector<double> y = first_of_y(result, 512);
  EXPECT_THAT((std::array{y.at(0), y.at(1), y.at(16), y.at(256)}),
              testing::ElementsAre(2 * 120, 0, 2 * (120 + 16 * 16), 120 + 256 * 16));
}

}  // namespace
}  // namespace tiksim::test
