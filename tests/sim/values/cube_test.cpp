// mmad, and the instructions that drain its results, against a scalar model.
#include <cmath>

#include "sim/values/rig.hpp"
#include "tiksim/memory/layout.hpp"

namespace tiksim::test {
namespace {

using enum Buffer;

isa::Mmad mmad_of(Rig& rig, const Chip::Signature& types, const MmadArgs& args) {
  return {rig.operand(L0C, types.dst), rig.operand(L0A, types.src0), rig.operand(L0B, types.src1),
          args};
}

void check_product(Rig& rig, const isa::Mmad& mmad) {
  const MmadArgs& args = mmad.args;
  const Index k0 = per_block(mmad.a.dtype);
  std::vector<float> a;
  std::vector<float> b;
  for (Index i = 0; i < args.m * args.k; ++i) {
    const FractalMatrix layout{Layout::zZ, args.m, args.k, k0};
    a.push_back(rig.get(mmad.a, args.m == 1 ? i : layout.offset(i / args.k, i % args.k)));
  }
  for (Index i = 0; i < args.n * args.k; ++i) {
    const FractalMatrix layout{Layout::nZ, args.k, args.n, k0};
    b.push_back(rig.get(mmad.b, layout.offset(i % args.k, i / args.k)));
  }
  const bool floats = is_float(mmad.dst.dtype);
  for (Index i = 0; i < args.m * args.n; ++i) {
    const Index at = FractalMatrix{Layout::zN, args.m, args.n}.offset(i / args.n, i % args.n);
    Real sum = args.accumulate ? rig.get(mmad.dst, at) : 0;
    if (args.bias_tensor) sum = rig.get(args.bias_tensor, i % args.n);
    const float* row = &a[i / args.n * args.k];
    const float* column = &b[i % args.n * args.k];
    for (Index k = 0; k < args.k; ++k) {
      sum = floats ? std::fmaf(row[k], column[k], sum) : sum + row[k] * column[k];
    }
    rig.put(mmad.dst, at, sum);
  }
  rig.check(mmad);
}

TEST(Mmad, AddsProductsInAscendingOrderWithOneRoundingEach) {
  for_each_signature(Op::mmad, 8, [](Rig& rig, const Chip::Signature& types) {
    isa::Mmad mmad = mmad_of(
        rig, types,
        {rig.pick(0, 3) == 0 ? 1 : rig.pick(2, 35), rig.pick(1, 70), rig.pick(1, 115), rig.coin()});
    if (!mmad.args.accumulate && rig.chip().has_path(L1, BT) && rig.coin()) {
      mmad.args.bias_tensor = rig.operand(BT, types.dst);
    }
    check_product(rig, mmad);
  });
}

TEST(Mmad, Hf32RoundsItsOperandsToElevenFractionBits) {
  Rig rig(second_generation(), 1);
  isa::Mmad mmad =
      mmad_of(rig, {DType::f32, DType::f32, DType::f32}, {.m = 1, .k = 1, .n = 1, .hf32 = true});
  rig.set(mmad.b, {3});
  rig.set(mmad.a, {1 + 0x3p-12});
  rig.run(mmad);
  EXPECT_EQ(rig.result(mmad.dst, 0), 3 + 0xCp-12);
  mmad.args.hf32_ties_to_zero = true;
  rig.run(mmad);
  EXPECT_EQ(rig.result(mmad.dst, 0), 3 + 0x6p-12);
}

TEST(Mmad, MultipliesTheSignedHalvesOfBytes) {
  Rig rig(second_generation(), 1);
  isa::Mmad mmad = mmad_of(rig, {DType::i32, DType::u8, DType::u8}, {.m = 1, .k = 4, .n = 1});
  rig.set(mmad.a, {0xF7, 0x28});  // 7, -1, -8, 2
  rig.set(mmad.b, {0x31, 0x58});  // 1, 3, -8, 5
  mmad.a.dtype = mmad.b.dtype = DType::i4;
  rig.run(mmad);
  EXPECT_EQ(rig.result(mmad.dst, 0), 7 - 3 + 64 + 10);
}

TEST(Mmad, IgnoresWhatLiesBeyondItsSizes) {
  Rig rig(second_generation(), 1);
  const isa::Mmad mmad = mmad_of(rig, {DType::f32, DType::f16, DType::f16}, {2, 1, 1});
  std::vector<Real> fractal(256, NAN);
  fractal[0] = 3;
  rig.set(mmad.b, fractal);
  fractal[16] = 5;
  rig.set(mmad.a, fractal);
  rig.run(mmad);
  EXPECT_EQ(rig.result(mmad.dst, 0), 9);
  EXPECT_EQ(rig.result(mmad.dst, 16), 15);
  EXPECT_TRUE(rig.events().empty());
}

TEST(Mmad, LongIntegerSumsAreExactAndSaturate) {
  Rig rig(first_generation(), 1);
  const isa::Mmad mmad = mmad_of(rig, {DType::u32, DType::u8, DType::u8}, {1, 2001, 2, true});
  rig.set(mmad.a, std::vector<Real>(2001, 255));
  rig.set(mmad.b, std::vector<Real>(2016 * 16, 255));
  rig.set(mmad.dst, {2, 4294967000});
  rig.run(mmad);
  EXPECT_EQ(rig.result(mmad.dst, 0), 2 + 2001 * 255 * 255);
  EXPECT_EQ(rig.result(mmad.dst, 1), 4294967295);
}

TEST(Mmad, NotesAnOverflowButNotAnInfiniteInput) {
  Rig rig(first_generation(), 1);
  const isa::Mmad mmad = mmad_of(rig, {DType::f16, DType::f16, DType::f16}, {1, 1, 2, true});
  rig.set(mmad.a, {300});
  rig.set(mmad.b, std::vector<Real>(32, 400));
  rig.set(mmad.dst, {HUGE_VAL, 5});
  rig.run(mmad);
  EXPECT_EQ(rig.result(mmad.dst, 1), 65504);
  ASSERT_EQ(rig.events().size(), 1);
  EXPECT_EQ(rig.events()[0].element.offset, 2);
  EXPECT_EQ(rig.events()[0].exact, 120005);
}

TEST(Mmad, SettlesInfinityAndNanInWholeFractalsOfF32) {
  on_every_target([] {
    for (const Chip* chip : {&first_generation(), &second_generation()}) {
      Rig rig(*chip, 1);
      const isa::Mmad mmad = mmad_of(rig, {DType::f32, DType::f16, DType::f16}, {16, 1, 2});
      rig.set(mmad.a, {-HUGE_VAL});
      std::vector<Real> columns(32, 0);
      columns[0] = 2;
      rig.set(mmad.b, columns);
      rig.run(mmad);
      EXPECT_EQ(rig.result(mmad.dst, 0), chip->saturates ? -0x1.FFFFFEp127 : -HUGE_VAL);
      const Real invalid = rig.result(mmad.dst, 1);
      EXPECT_TRUE(chip->saturates ? invalid == 0 : std::isnan(invalid) && !std::signbit(invalid));
      EXPECT_TRUE(rig.events().empty());
    }
  });
}

Real rectified(Real value, bool relu) { return relu && value <= 0 ? 0 : value; }

TEST(TensorMov, MatchesTheModel) {
  for_each_signature(Op::tensor_mov, 12, [](Rig& rig, const Chip::Signature& types) {
    const bool dequantises = types.src0 == DType::i32 && types.dst == DType::f16;
    const bool drains = dequantises || rig.pick(0, 2) > 0;
    const Operand dst = rig.operand(drains ? UB : L0C, types.dst);
    const Operand src = rig.operand(drains ? L0C : UB, types.src0, 0, Rig::Values::wild);
    TensorMovArgs args{rig.coin() ? BlockMode::matrix : BlockMode::vector, rig.pick(1, 2),
                       rig.pick(1, 3), rig.pick(0, 2), rig.pick(0, 2)};
    args.relu = drains && rig.coin();
    if (dequantises && rig.coin()) {
      args.deq_tensor = rig.operand(UB, DType::f16, Rig::kBytes / 2);
    } else if (dequantises || (drains && types.src0 == DType::f16 && rig.coin())) {
      args.deqscale = 1.7;
    }

    const Index unit = args.block_mode == BlockMode::matrix ? 256 : 16;
    const auto place = [&](const Operand& side, Index gap, Index i) {
      const Index burst = i / unit / args.burst_len;
      if (side.buffer() == L0C) return (i / unit + burst * gap) * 256 + i % unit;
      return i + burst * gap * per_block(side.dtype);
    };
    for (Index i = 0; i < args.nburst * args.burst_len * unit; ++i) {
      const Index to = place(dst, args.dst_stride, i);
      const Index from = place(src, args.src_stride, i);
      Real scale = rounded(args.deqscale.value_or(1), DType::f16);
      if (args.deq_tensor) scale = rig.get(args.deq_tensor, i % 16);
      const bool copies = types.dst == types.src0 && !args.relu && !args.deqscale;
      copies ? rig.copy(dst, to, src, from)
             : rig.put(dst, to, rectified(rig.get(src, from), args.relu) * scale);
    }
    rig.check(isa::TensorMov{dst, src, args});
  });
}

Quantisation random_quantisation(Rig& rig, const Chip::Signature& types) {
  return {
      .scale = static_cast<float>(rig.pick(1, 2047)) / 64,
      .offset = static_cast<int>(rig.pick(-256, 255)),
      .pre_shift = types.src0 == DType::i32 && rig.coin() ? static_cast<int>(rig.pick(1, 16)) : 0,
      .is_signed = types.dst != DType::u8};
}

Real quantised(Real value, const Quantisation& quantisation, DType type) {
  if (quantisation.pre_shift > 0) {
    value = rounded(std::ldexp(value, -quantisation.pre_shift), DType::i16, Round::floor);
  }
  value *= quantisation.scale;
  if (type == DType::f16) return value;
  return std::clamp<Real>(rounded(value, DType::i64), -256, 255) + quantisation.offset;
}

isa::Fixpipe random_fixpipe(Rig& rig, const Chip::Signature& types) {
  FixpipeArgs args{.n_size = rig.pick(1, 64),
                   .m_size = rig.pick(1, 40),
                   .nd_num = rig.pick(1, 2),
                   .src_nd_stride = rig.pick(0, 20),
                   .dst_nd_stride = 4096,
                   .relu = rig.coin()};
  Index dst_stride = args.n_size + rig.pick(0, 1) * 5;
  if (rig.coin()) {
    args.layout = FixLayout::nz;
    args.channel_split = types.dst == DType::f32 && rig.coin();
    const Index width = isa::fixpipe_group_width(args, types.dst);
    args.n_size = round_up(args.n_size, std::min<Index>(width, 16));
    args.nd_num = 1;
    dst_stride = args.m_size * width / per_block(types.dst) + rig.pick(0, 2);
  }
  const bool to_l1 = args.layout == FixLayout::nz && types.dst != types.src0 && rig.coin();
  const bool adds = !to_l1 && types.dst == DType::f32 && rig.coin();
  return {rig.operand(to_l1 ? L1 : GM, types.dst),
          rig.operand(L0C, types.src0, 64, Rig::Values::wild),
          args,
          args.m_size + rig.pick(0, 8),
          dst_stride,
          adds ? Atomic::f32 : Atomic::off};
}

TEST(Fixpipe, MatchesTheModel) {
  for_each_signature(Op::fixpipe, 12, [](Rig& rig, const Chip::Signature& types) {
    isa::Fixpipe fix = random_fixpipe(rig, types);
    FixpipeArgs& args = fix.args;
    const bool scales =
        size_of(types.dst) == 1 || (types.src0 == DType::i32 && types.dst == DType::f16);
    std::vector<Quantisation> columns(args.n_size, random_quantisation(rig, types));
    if (scales && rig.coin()) {
      std::vector<Real> words;
      words.reserve(columns.size());
      for (Quantisation& column : columns)
        words.push_back(quant_word(column = random_quantisation(rig, types)));
      args.quant_tensor = rig.operand(FB, DType::u64);
      rig.set(args.quant_tensor, words);
    } else if (scales) {
      args.quant = quant_word(columns[0]);
    }

    // In the order of the results: nd output is one group, as wide as the matrix.
    const bool row_major = args.layout == FixLayout::nd;
    const Index width = row_major ? args.n_size : isa::fixpipe_group_width(args, types.dst);
    const Index area = args.m_size * args.n_size;
    for (Index i = 0; i < args.nd_num * area; ++i) {
      const Index group = i % area / (args.m_size * width);
      const Index inside = i % area % (args.m_size * width);
      const Index cols = std::min(width, args.n_size - group * width);
      const Index row = inside / cols;
      const Index col = group * width + inside % cols;
      const Index from =
          i / area * args.src_nd_stride * 256 + (col / 16 * fix.src_stride + row) * 16 + col % 16;
      const Index to = i / area * args.dst_nd_stride + inside % cols +
                       (row_major ? row * fix.dst_stride
                                  : group * fix.dst_stride * per_block(types.dst) + row * cols);
      if (types.dst == types.src0 && !args.relu && fix.atomic == Atomic::off) {
        rig.copy(fix.dst, to, fix.src, from);
        continue;
      }
      Real value = rectified(rig.get(fix.src, from), args.relu);
      if (args.quant_tensor) rig.get_bits(args.quant_tensor, col);
      if (scales) value = quantised(value, columns[col], types.dst);
      rig.put(fix.dst, to, fix.atomic == Atomic::off ? value : value + rig.get(fix.dst, to));
    }
    rig.check(fix);
  });
}

TEST(Fixpipe, DrainsARowLongerThanABatch) {
  Rig rig(second_generation(), 1);
  const Operand dst = rig.operand(GM, DType::f16);
  const Operand src = rig.operand(L0C, DType::f32);
  for (Index i = 0; i < 2 * 2500; ++i) {
    rig.put(dst, i, rig.get(src, (i % 2500 / 16 * 2 + i / 2500) * 16 + i % 2500 % 16));
  }
  rig.check(isa::Fixpipe{dst, src, {.n_size = 2500, .m_size = 2}, 2, 2500});
}

}  // namespace
}  // namespace tiksim::test
