// Published microbenchmarks of the 910B3, written in the DSL. Long loops are run for fewer
// iterations and scaled. Sources:
//   shane-kshongmo/vTriton@c54407b26231, perfbound/calibration/bench_output (Apache 2.0)
//   Ascend/mskpp@065b75cc9d40, csrc/prof_data/resource910b.cpp (Mulan PSL 2)
//   mirror-cann/asc-devkit@82b89a15f263, examples/01_simd_cpp_api/05_best_practices/
//     04_memory_access/bank_conflict_ub (CANN Open Software License 2.0)
#include <gtest/gtest.h>

#include "tiksim/report_format.hpp"
#include "tiksim/run.hpp"
#include "tiksim/tik.hpp"

namespace tiksim {
namespace {

constexpr double kMhz = 1800;
constexpr Index kMi = 1 << 20;

struct Gms {
  Gm<half> in;
  Gm<half> copy;
  Gm<float> out;
};

using Loop = std::function<void(Core&, const Gms&, Index iterations)>;

double task_us(Unit unit, Index cores, Index iterations, const Loop& loop,
               L2Start l2 = L2Start::cold) {
  const auto body = [&](Tik& tik) {
    const Gms gm{tik.input<half>("in", {160 * kMi}), tik.workspace<half>("copy", {160 * kMi}),
                 tik.workspace<float>("out", {128 * 128})};
    tik.launch(unit, cores, [&](Core& core) { loop(core, gm, iterations); });
  };
  const Report report = run({"microbenchmark", body},
                            {.timing_only = true, .l2 = l2, .suppress = {Kind::uninitialized}})
                            .report;
  EXPECT_TRUE(report.passed()) << to_text(report);
  return report.timing.value().time_us;
}

/// The time of `iterations`, from runs of `sample` and of twice as many.
double scaled_us(Unit unit, Index iterations, Index sample, const Loop& loop) {
  const double once = task_us(unit, 1, sample, loop);
  const double twice = task_us(unit, 1, 2 * sample, loop);
  return once +
         (twice - once) * static_cast<double>(iterations - sample) / static_cast<double>(sample);
}

void expect_close(const std::string& row, double predicted, double measured,
                  double tolerance = 0.1) {
  testing::Test::RecordProperty(row,
                                std::to_string(predicted) + " against " + std::to_string(measured));
  EXPECT_NEAR(predicted / measured, 1, tolerance) << row;
}

TEST(Silicon, UbBanks) {
  struct Row {
    const char* id;
    Index src1, dst, src0_blk, src0_rep;
    double cycles, tolerance;
  };
  for (const Row& row :
       {Row{"s1", 0x10100, 0x20000, 1, 8, 86, 0.05}, Row{"s2", 0x4000, 0x10000, 1, 8, 150, 0.05},
        Row{"s3", 0x10000, 0x14100, 1, 8, 150, 0.05}, Row{"s4", 0x10100, 0x4000, 1, 8, 86, 0.05},
        Row{"s5", 0x10100, 0x4020, 1, 8, 135, 0.12}, Row{"s6", 0x10100, 0x10100, 1, 8, 86, 0.05},
        Row{"s7", 0x10100, 0x10100, 0, 1, 129, 0.12},
        Row{"s8", 0x10100, 0x10100, 0, 8, 86, 0.05}}) {
    const Loop loop = [&](Core& core, const Gms&, Index iterations) {
      auto ub = core.ub<float>("ub", {48 * 1024});
      for (Index i = 0; i < iterations; ++i) {
        core.vadd(ub[row.dst / 4], ub, ub[row.src1 / 4],
                  {.mask = 64, .repeat = 64, .src0_blk = row.src0_blk, .src0_rep = row.src0_rep});
      }
    };
    const double each =
        (task_us(Unit::vector, 1, 20, loop) - task_us(Unit::vector, 1, 10, loop)) / 10;
    expect_close(row.id, each * kMhz, row.cycles, row.tolerance);
  }
}

double vector_loop_us(const std::function<void(Core&, Ub<>, Ub<>, Ub<>)>& body) {
  return scaled_us(Unit::vector, 10'000, 50, [&](Core& core, const Gms&, Index iterations) {
    auto ub = core.ub<half>("ub", {3, 256});
    for (Index i = 0; i < iterations; ++i) body(core, ub(2), ub(0), ub(1));
  });
}

TEST(Silicon, ShortVectorCalls) {
  for (const auto& [id, op, measured] :
       {std::tuple("add", &Core::vadd, 168.564), std::tuple("mul", &Core::vmul, 174.184),
        std::tuple("max", &Core::vmax, 157.52), std::tuple("min", &Core::vmin, 157.664)}) {
    const auto call = [op = op](Core& core, Ub<> z, Ub<> x, Ub<> y) {
      (core.*op)(z, x, y, {.repeat = 2}, Source::current());
    };
    expect_close(id, vector_loop_us(call), measured);
  }
  const auto four_calls = [](Core& core, Ub<> z, Ub<> x, Ub<>) {
    for (const auto op : {&Core::vexp, &Core::vln, &Core::vsqrt, &Core::vrsqrt}) {
      (core.*op)(z, x, {.repeat = 2}, Source::current());
    }
  };
  expect_close("transcendental", vector_loop_us(four_calls), 768.656);
}

/// What one more of `instruction` adds to a loop of them.
double cycles_each(Unit unit, const std::function<void(Core&, const Gms&, Index)>& instruction) {
  const Loop loop = [&](Core& core, const Gms& gm, Index iterations) {
    for (Index i = 0; i < iterations; ++i) instruction(core, gm, i);
  };
  return (task_us(unit, 1, 8, loop, L2Start::warm) - task_us(unit, 1, 4, loop, L2Start::warm)) / 4 *
         kMhz;
}

TEST(Silicon, VectorRatesOfTheInstructionTables) {
  using enum DType;
  for (const auto& [id, op, type, measured] : {std::tuple("vabs_f32", &Core::vabs, f32, 16.02),
                                               std::tuple("vrec_f16", &Core::vrec, f16, 16.04),
                                               std::tuple("vexp_f16", &Core::vexp, f16, 62.34),
                                               std::tuple("vexp_f32", &Core::vexp, f32, 32.04),
                                               std::tuple("vsqrt_f16", &Core::vsqrt, f16, 64.04)}) {
    const auto call = [op = op, type = type](Core& core, const Gms&, Index i) {
      auto ub = core.tensor<Buffer::UB>(type, "ub", {8, 2048});
      (core.*op)(ub(i), ub(i), {.mask = kKeepMask, .repeat = 16}, Source::current());
    };
    expect_close(id, cycles_each(Unit::vector, call), measured);
  }
}

TEST(Silicon, TransfersOfTheInstructionTables) {
  struct Row {
    Buffer from, to;
    Index bytes;
    double cycles;
  };
  using enum Buffer;
  for (const Row& row :
       {Row{GM, L1, 16'384, 294.71}, Row{GM, L1, 147'456, 1079.6}, Row{GM, L1, 344'064, 2147.77},
        Row{GM, UB, 1024, 216.47}, Row{GM, UB, 61'440, 651.91}, Row{GM, UB, 196'608, 1765.45},
        Row{UB, GM, 1024, 154.84}, Row{UB, GM, 52'224, 817.04}, Row{UB, GM, 77'824, 1217.29}}) {
    const auto alone = [&](Core& core, const Gms& gm, Index) {
      const DataMoveArgs args{.burst = row.bytes / 32};
      const Shape shape{row.bytes / 2};
      if (row.to == L1) core.data_move(core.l1<half>("l1", shape), gm.in, args);
      if (row.to == UB) core.data_move(core.ub<half>("ub", shape), gm.in, args);
      if (row.to == GM) core.data_move(gm.copy, core.ub<half>("ub", shape), args);
      core.pipe_barrier(row.to == GM ? Pipe::MTE3 : Pipe::MTE2);
    };
    expect_close(key_of(Path{row.from, row.to}) + "_" + std::to_string(row.bytes),
                 cycles_each(row.to == L1 ? Unit::cube : Unit::vector, alone), row.cycles);
  }
}

void stream_to_l1(Core& core, const Gms& gm, Index iterations) {
  auto l1 = core.l1<half>("l1", {2, kMi / 8});
  for (Index i = 0; i < iterations; ++i) {
    core.data_move(l1(i % 2),
                   gm.in[core.block_idx() * 8 * kMi + i * kMi / 8 % (160 * kMi / core.block_num())],
                   {.burst = 8192});
  }
}

TEST(Silicon, StreamsFromHbm) {
  expect_close("gm_to_l1", task_us(Unit::cube, 1, 1280, stream_to_l1), 2382.048);
  expect_close("hbm_allcore", task_us(Unit::cube, 20, 128, stream_to_l1) * 10, 4355.868);
  const Loop copy = [](Core& core, const Gms& gm, Index iterations) {
    auto ub = core.ub<half>("ub", {2, 32'768});
    for (Index i = 0; i < iterations; ++i) {
      core.data_move(ub(0), gm.in[i * 32'768], {.burst = 2048});
      core.pipe_barrier(Pipe::MTE2);
      core.data_move(gm.copy[i * 32'768], ub(1), {.burst = 2048});
      core.pipe_barrier(Pipe::MTE3);
    }
  };
  const double both_ways = task_us(Unit::vector, 1, 5120, copy);
  expect_close("gm_to_ub", both_ways, 3871.736);
  expect_close("ub_to_gm", both_ways, 3880.3);
}

TEST(Silicon, CubePaths) {
  const Loop to_l0a = [](Core& core, const Gms&, Index iterations) {
    auto l1 = core.l1<half>("l1", {32, 256});
    auto l0a = core.l0a<half>("l0a", {4, 32, 256});
    for (Index i = 0; i < iterations; ++i) core.load2d(l0a(i % 4), l1, {.repeat = 32});
  };
  expect_close("l1_to_l0a", scaled_us(Unit::cube, 20'480, 50, to_l0a), 742.476);
  const Loop to_gm = [](Core& core, const Gms& gm, Index iterations) {
    auto l0c = core.l0c<float>("l0c", {128, 128});
    for (Index i = 0; i < iterations; ++i)
      core.fixpipe(gm.out, l0c, {.n_size = 128, .m_size = 128});
  };
  expect_close("l0c_to_gm", scaled_us(Unit::cube, 1280, 20, to_gm), 588.052);
}

/// 128 x 128 x 128, with single buffers.
void cube_steps(Core& core, const Gms& gm, Index iterations) {
  auto a_l1 = core.l1<half>("a_l1", {128, 128});
  auto b_l1 = core.l1<half>("b_l1", {128, 128});
  auto a = core.l0a<half>("a", {128, 128});
  auto b = core.l0b<half>("b", {128, 128});
  auto c = core.l0c<float>("c", {128, 128});
  for (Index i = 0; i < iterations; ++i) {
    core.data_move_nd2nz(a_l1, gm.in, {.nd_n = 128, .nd_d = 128});
    core.data_move_nd2nz(b_l1, gm.in[128 * 128], {.nd_n = 128, .nd_d = 128});
    for (Index row = 0; row < 8; ++row)
      core.load2d(a(16 * row), a_l1, {.index = row, .repeat = 8, .src_stride = 8});
    for (Index row = 0; row < 8; ++row) {
      core.load2d(b(16 * row), b_l1,
                  {.index = row, .repeat = 8, .src_stride = 8, .if_transpose = true});
    }
    core.mmad(c, a, b, {.m = 128, .k = 128, .n = 128});
    core.fixpipe(gm.out, c, {.n_size = 128, .m_size = 128});
  }
}

TEST(Silicon, CubeSteps) {
  expect_close("cube_peak", scaled_us(Unit::cube, 960, 10, cube_steps), 775.756);
}

/// The published times are medians of 45 launches on the same small tensors.
TEST(Silicon, HandOffFromCubeToVector) {
  const Loop hand_off = [](Core& core, const Gms& gm, Index iterations) {
    if (core.has_cube()) cube_steps(core, gm, iterations);
    core.block_barrier();
    if (core.has_cube() || core.sub_block_idx() != 0) return;
    auto ub = core.ub<float>("ub", {2, 256});
    core.data_move(ub, gm.out, {.burst = 32});
    core.vadd(ub(1), ub, ub, {.repeat = 4});
    core.data_move(gm.out, ub(1), {.burst = 32});
  };
  for (const auto& [steps, measured] :
       {std::pair(1, 3.82), std::pair(2, 4.58), std::pair(3, 5.46), std::pair(4, 6.24),
        std::pair(8, 9.54), std::pair(16, 15.96)}) {
    expect_close("handoff_K" + std::to_string(128 * steps),
                 task_us(Unit::mixed, 1, steps, hand_off, L2Start::warm), measured);
  }
}

}  // namespace
}  // namespace tiksim
