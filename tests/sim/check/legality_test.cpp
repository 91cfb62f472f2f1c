// Operands that are illegal, and what is undefined.
#include "sim/check/findings.hpp"

namespace tiksim::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// One tensor in every buffer that a core of `unit` has.
struct Bench {
  Gm<half> in;
  Gm<half> gm;
  Tensor<Buffer::UB, half> ub;
  Tensor<Buffer::L1, half> l1;
  Tensor<Buffer::L0A, half> a;
  Tensor<Buffer::L0B, half> b;
  Tensor<Buffer::L0C, float> c;
};

Findings try_out(std::string_view chip, Unit unit, const std::function<void(Core&, Bench&)>& call) {
  const auto kernel = [&](Tik& tik) {
    auto in = tik.input<half>("in", {1024});
    auto gm = tik.workspace<half>("gm", {1024});
    tik.launch(unit, 1, [&](Core& core) {
      Bench bench{in, gm, {}, {}, {}, {}, {}};
      if (core.has_vector()) bench.ub = core.ub<half>("ub", {1024});
      if (core.has_cube()) {
        bench.l1 = core.l1<half>("l1", {1024});
        bench.a = core.l0a<half>("a", {1024});
        bench.b = core.l0b<half>("b", {1024});
        bench.c = core.l0c<float>("c", {1024});
      }
      call(core, bench);
    });
  };
  return findings_of(kernel, chip);
}

#define EXPECT_FINDING(kind, says, chip, unit, ...)                                          \
  EXPECT_THAT(                                                                               \
      try_out(chip, Unit::unit, [](Core& core, [[maybe_unused]] Bench& t) { __VA_ARGS__; }), \
      ElementsAre(Is{Kind::kind, {says}}))
#define EXPECT_LEGAL(chip, unit, ...) \
  EXPECT_THAT(try_out(chip, Unit::unit, [](Core& core, Bench& t) { __VA_ARGS__; }), IsEmpty())

TEST(Legality, OutOfBounds) {
  EXPECT_FINDING(out_of_bounds, "use data_move_pad", "910b3", vector,
                 core.data_move(t.gm[1020], t.ub, {}));
  EXPECT_LEGAL("910b3", vector, core.data_move(t.ub, t.in, {.burst = 64}));
  EXPECT_FINDING(out_of_bounds, "ub", "910b3", vector,
                 core.data_move(t.ub[16], t.in, {.burst = 64}));
  EXPECT_FINDING(out_of_bounds, "in", "910b3", vector,
                 core.data_move(t.ub, t.in[16], {.burst = 64}));
  EXPECT_FINDING(out_of_bounds, "ub", "910b3", vector, core.data_move(t.ub[-16], t.in, {}));
  EXPECT_FINDING(out_of_bounds, "ub", "910b3", vector, core.vadd(t.ub, t.ub, t.ub, {.repeat = 9}));
  EXPECT_FINDING(out_of_bounds, "ub", "910b3", vector, core.write(t.ub[1024], 1));
  EXPECT_FINDING(out_of_bounds, "l1", "910a", cube, core.load2d(t.a, t.l1, {.index = 4}));
  EXPECT_FINDING(out_of_bounds, "a", "910a", cube, core.mmad(t.c, t.a, t.b, {.m = 32, .k = 48}));
  EXPECT_FINDING(out_of_bounds, "gm", "910b3", cube, core.fixpipe(t.gm, t.c, {.dst_stride = 128}));
}

TEST(Legality, MaskedLanesMayLieOutsideTheTensor) {
  EXPECT_LEGAL("910b3", vector, core.vector_dup(t.ub[1008], 0, {.mask = 16}));
  EXPECT_FINDING(out_of_bounds, "ub", "910b3", vector,
                 core.vector_dup(t.ub[1008], 0, {.mask = 17}));
}

TEST(Legality, ZeroLengthsDoNothingOnSplitChips) {
  EXPECT_LEGAL("910b3", vector, core.data_move(t.ub[1024], t.in, {.burst = 0}));
  EXPECT_LEGAL("910b3", vector, core.data_move_pad(t.ub, t.in, {.nburst = 0}));
  EXPECT_LEGAL("910b3", vector, core.vabs(t.ub, t.ub, {.mask = 0}));
  EXPECT_LEGAL("910b3", vector, core.vabs(t.ub, t.ub, {.mask = {0, 0}}));
  EXPECT_FINDING(field_range, "burst", "910a", vector, core.data_move(t.ub, t.in, {.burst = 0}));
}

TEST(Legality, WhatTheManualAllowsAndForbidsOnSplitChips) {
  constexpr FixLayout kNz = FixLayout::nz;
  EXPECT_LEGAL("910b3", vector, core.mov_tensor_to_cmpmask(t.ub[8]));
  EXPECT_THAT(findings_of(Unit::vector, [](Core& core) { core.block_barrier(); }),
              testing::IsEmpty());
  EXPECT_LEGAL("910b3", vector, core.vabs(t.ub, t.ub[256], {.mask = 16, .dst_blk = 0}));
  EXPECT_FINDING(field_range, "dst_blk", "910b3", vector,
                 core.vabs(t.ub, t.ub[256], {.mask = 17, .dst_blk = 0}));
  EXPECT_FINDING(field_range, "dst_blk", "910b3", vector,
                 core.vbrcb(t.ub, t.ub[256], {.dst_blk = 0}));
  EXPECT_FINDING(unsupported, "barrier on S", "910b3", vector, core.pipe_barrier(Pipe::S));
  EXPECT_THAT(
      findings_of(Unit::cube, [](Core& core) { hand_over(core, Pipe::M, Pipe::MTE3); }),
      testing::AllOf(testing::SizeIs(2), testing::Each(Is{Kind::unsupported, {"from M to MTE3"}})));
  EXPECT_FINDING(unsupported, "32-bit", "910b3", cube,
                 core.fixpipe(t.l1.reinterpret<float>(), t.c, {.layout = kNz}));
  EXPECT_FINDING(unsupported, "unit flag", "910b3", cube,
                 core.fixpipe(t.gm.reinterpret<float>(), t.c,
                              {.channel_split = true, .unit_flag = UnitFlag::hold, .layout = kNz}));
  EXPECT_FINDING(unsupported, "nd_num", "910b3", cube,
                 core.fixpipe(t.gm, t.c, {.nd_num = 2, .layout = kNz}));
  EXPECT_FINDING(misaligned, "32", "910b3", cube, core.fixpipe(t.gm[1], t.c, {.layout = kNz}));
  EXPECT_FINDING(
      field_range, "subnormal", "910b3", cube,
      core.fixpipe(t.gm.reinterpret<std::int8_t>(), t.c, {.quant = quant_word({.scale = 1e-39F})}));
  EXPECT_FINDING(unsupported, "decrementing", "910b3", cube,
                 core.load2d(t.a, t.l1, {.addr_mode = AddrMode::dec}));
  EXPECT_FINDING(field_range, "src_n_stride", "910b3", cube,
                 core.data_move_nd2nz(t.l1, t.in, {.nd_n = 2, .src_n_stride = 0}));
}

TEST(Legality, Misaligned) {
  EXPECT_LEGAL("910b3", vector, core.data_move(t.ub, t.in[1], {}));
  EXPECT_FINDING(misaligned, "32", "910b3", vector, core.data_move(t.ub[1], t.in, {}));
  EXPECT_FINDING(misaligned, "32", "910b3", vector, core.vabs(t.ub, t.ub[136], {}));
  EXPECT_FINDING(misaligned, "512", "910a", cube, core.load2d(t.a[16], t.l1, {}));
  EXPECT_FINDING(misaligned, "c", "910a", cube, core.mmad(t.c[16], t.a, t.b, {}));
}

TEST(Legality, FieldRange) {
  EXPECT_FINDING(field_range, "nburst", "910b3", vector,
                 core.data_move(t.ub, t.in, {.nburst = 4096}));
  EXPECT_FINDING(field_range, "burst", "910b3", vector, core.data_move(t.ub, t.in, {.burst = -1}));
  EXPECT_FINDING(field_range, "mask", "910b3", vector, core.vabs(t.ub, t.ub, {.mask = 129}));
  EXPECT_FINDING(field_range, "4,095", "910b3", cube, core.mmad(t.c, t.a, t.b, {.k = 4096}));
  EXPECT_FINDING(field_range, "event_id", "910b3", vector, const auto manual = core.manual_sync();
                 core.set_flag(Pipe::V, Pipe::MTE3, 8); core.wait_flag(Pipe::V, Pipe::MTE3, 8));
}

TEST(Legality, AScalarMustFitTheElementType) {
  EXPECT_LEGAL("910b3", vector, core.vector_dup(t.ub.reinterpret(DType::i16), 0xFFFF, {}));
  EXPECT_LEGAL("910b3", vector, core.vector_dup(t.ub.reinterpret(DType::i32), -2.0, {}));
  EXPECT_LEGAL("910b3", vector, core.vector_dup(t.ub, -1e9, {}));
  EXPECT_FINDING(field_range, "70,000", "910b3", vector,
                 core.vector_dup(t.ub.reinterpret(DType::i16), 70000, {}));
  EXPECT_FINDING(field_range, "whole numbers", "910b3", vector,
                 const auto ints = t.ub.reinterpret(DType::i32);
                 core.vmuls(ints, ints, 0.5, {}));
  EXPECT_FINDING(numeric, "scalar 100,000 overflows f16", "910a", vector,
                 core.vector_dup(t.ub, 0.001, {});
                 core.vmuls(t.ub, t.ub, 1e5, {}));
}

TEST(Legality, AQuantWordSuitsItsOutputAndLosesNoBits) {
  EXPECT_LEGAL("910b3", cube,
               core.fixpipe(t.gm.reinterpret(DType::i8), t.c, {.quant = quant_word({})}));
  EXPECT_FINDING(unsupported, ".is_signed = false", "910b3", cube,
                 core.fixpipe(t.gm.reinterpret(DType::u8), t.c, {.quant = quant_word({})}));
  EXPECT_THROW(quant_word({.offset = 256}), RequestError);
  EXPECT_THROW(quant_word({.pre_shift = 17}), RequestError);
}

TEST(Numeric, APoleIsNoOverflow) {
  EXPECT_FINDING(numeric, "vrec divides by zero", "910b3", vector, core.vector_dup(t.ub, 0, {});
                 core.vrec(t.ub, t.ub, {}));
  EXPECT_FINDING(numeric, "logarithm of zero", "310", vector, core.vector_dup(t.ub, 0, {});
                 core.vln(t.ub, t.ub, {}));
  EXPECT_FINDING(numeric, "vexp overflows", "910b3", vector, core.vector_dup(t.ub, 1000, {});
                 core.vexp(t.ub, t.ub, {}));
}

TEST(Legality, UnsupportedOnThisChipOrCore) {
  EXPECT_FINDING(unsupported, "GM to UB", "910a", vector,
                 core.tensor_mov(t.ub, t.in, {.block_mode = BlockMode::vector}));
  EXPECT_LEGAL("910a", cube, core.data_move(t.ub.reinterpret<float>(), t.c, {}));
  EXPECT_FINDING(unsupported, "910a", "910a", cube, core.fixpipe(t.gm, t.c, {}));
  EXPECT_FINDING(unsupported, "910a", "910a", cube, core.data_move_nd2nz(t.l1, t.in, {}));
  EXPECT_FINDING(unsupported, "bf16", "910a", cube,
                 core.mmad(t.c, t.a.reinterpret(DType::bf16), t.b.reinterpret(DType::bf16), {}));
  EXPECT_FINDING(unsupported, "HF32", "910b3", cube, core.mmad(t.c, t.a, t.b, {.hf32 = true}));
  EXPECT_FINDING(unsupported, "load3dv2", "910b3", cube, core.load3dv2(t.a, t.l1));
  EXPECT_FINDING(unsupported, "UB", "910b3", cube, auto ub = core.ub<half>("ub", {16}));
  EXPECT_FINDING(unsupported, "input", "910b3", vector, core.data_move(t.in, t.ub, {}));
}

TEST(Legality, OperandsOverlapWhollyOrNotAtAll) {
  EXPECT_LEGAL("910b3", vector, core.vabs(t.ub, t.ub, {.repeat = 2}));
  EXPECT_FINDING(overlap, "ub", "910b3", vector, core.vabs(t.ub[16], t.ub, {.repeat = 2}));
}

TEST(Legality, AViewDoesNotOutliveItsTensor) {
  const auto block = [](Core& core) {
    const Ub<half> stale = core.ub<half>("gone", {128});
    core.vector_dup(stale, 0, {});
  };
  EXPECT_THAT(findings_of(Unit::vector, block),
              ElementsAre(Is{Kind::out_of_bounds, {"gone has left its scope"}}));
}

TEST(Legality, TheRunGoesOnAfterAnIllegalInstructionAndDoesNotBlameItTwice) {
  const auto kernel = [](Tik& tik) {
    auto y = tik.output<half>("y", {128});
    tik.launch(Unit::vector, 1, [&](Core& core) {
      auto t = core.ub<half>("t", {128});
      core.vector_dup(t, 1, {.repeat = 2});
      core.vabs(t[1], t, {.mask = 1});
      core.data_move(y, t, {.burst = 8});
    });
  };
  EXPECT_THAT(findings_of(kernel), ElementsAre(Is{Kind::out_of_bounds}, Is{Kind::misaligned}));
}

/// Adds 1 to 128 lanes of which 100 are loaded, and ends with `use`.
Findings with_padding(const std::function<void(Core&, Gm<half>, Ub<half>)>& use) {
  return findings_of([&](Tik& tik) {
    auto y = tik.output<half>("y", {128}, {.zeroed = true});
    tik.launch(Unit::vector, 1, [&](Core& core) {
      auto padded = core.ub<half>("padded", {128});
      auto sum = core.ub<half>("sum", {128});
      core.vector_dup(padded, 1, {.mask = 100});
      core.vadds(sum, padded, 1, {});
      core.vabs(sum, sum, {});
      use(core, y, sum);
    });
  });
}

TEST(Undefined, PaddingIsFineUntilItReachesAnOutput) {
  const auto store = [](Index elements) {
    return with_padding([=](Core& core, Gm<half> y, Ub<half> sum) {
      core.data_move_pad(y, sum, {.burst = 2 * elements});
    });
  };
  EXPECT_THAT(store(100), IsEmpty());
  EXPECT_THAT(store(101), ElementsAre(Is{Kind::uninitialized, {"y[100]", "padded"}, {"vadds"}}));
}

TEST(Undefined, PaddingIsFineUntilItReachesAScalarRead) {
  const auto read = [](Index element) {
    return with_padding([=](Core& core, Gm<half>, Ub<half> sum) { core.read(sum[element]); });
  };
  EXPECT_THAT(read(99), IsEmpty());
  EXPECT_THAT(read(100),
              ElementsAre(Is{Kind::uninitialized, {"sum[100]"}, {"vadds", "core.read("}}));
}

TEST(Undefined, AReductionSpreadsOneUndefinedLane) {
  const auto total = [](Index lanes) {
    return with_padding([=](Core& core, Gm<half> y, Ub<half> sum) {
      auto result = core.ub<half>("result", {16});
      core.vcadd(result, sum, {.mask = lanes});
      core.data_move_pad(y, result, {.burst = 2});
    });
  };
  EXPECT_THAT(total(100), IsEmpty());
  EXPECT_THAT(total(101), ElementsAre(Is{Kind::uninitialized, {"y[0]"}}));
}

}  // namespace
}  // namespace tiksim::test
