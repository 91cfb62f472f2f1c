// The vector instructions against a scalar model, under random masks and strides.
#include <cmath>

#include "sim/values/lanes.hpp"
#include "values/functions.hpp"

namespace tiksim::test {
namespace {

using enum Op;

Real multiply_add(Real a, Real b, Real c, DType type, bool saturates) {
  const Real product = rounded(a * b, type);
  if (!saturates || std::isfinite(product)) return product + c;
  const Real largest = type == DType::f16 ? 65504 : std::numeric_limits<float>::max();
  return (std::isnan(product) ? 0 : std::copysign(largest, product)) + c;
}

Real float_model(Op op, Real a, Real b, Real d, DType type, bool saturates) {
  // clang-format off
  switch (op) {
    case vadd: case vadds: return a + b;
    case vsub:             return a - b;
    case vmul: case vmuls: return a * b;
    case vdiv:             return a / b;
    case vmax: case vmaxs: return greater(a, b);
    case vmin: case vmins: return lesser(a, b);
    case vmla: case vaxpy: return multiply_add(a, b, d, type, saturates);
    case vmadd:            return multiply_add(a, d, b, type, saturates);
    case vsqrt:            return std::sqrt(a);
    case vabs:             return std::abs(a);
    case vrelu:            return greater(a, 0);
    case vln:              return static_cast<float>(std::log(a));
    case vrec:             return values::reciprocal_estimate(a);
    default:               return values::reciprocal_root_estimate(a);
  }
  // clang-format on
}

std::uint64_t integer_model(const isa::Elementwise& vector, Index a, Index b) {
  const std::uint64_t sign = 1ULL << (8 * vector.dst.at.element_bytes() - 1);
  const bool is_signed = rounded(-1, vector.dst.at.dtype) < 0;
  // clang-format off
  switch (vector.op) {
    case vadd: case vadds: return a + b;
    case vsub:             return a - b;
    case vmul: case vmuls: return a * b;
    case vmax: case vmaxs: return std::max(a, b);
    case vmin: case vmins: return std::min(a, b);
    case vrelu:            return std::max<Index>(a, 0);
    case vand:             return a & b;
    case vor:              return a | b;
    case vnot:             return ~a;
    case vshl:             return is_signed ? ((a << b) & (sign - 1)) + (a < 0 ? sign : 0) : a << b;
    default:               return (a >> b) + (vector.round_en && b > 0 ? a >> (b - 1) & 1 : 0);
  }
  // clang-format on
}

void check_elementwise(Rig& rig, const isa::Elementwise& vector) {
  const DType type = vector.dst.at.dtype;
  const Op op = vector.op;
  for_each_lane(vector.loop, [&](Index repeat, Index lane) {
    const auto get = [&](const VectorOperand& from) {
      return rig.get(from.at, element(from, repeat, lane));
    };
    const Index to = element(vector.dst, repeat, lane);
    if (op == vector_dup) return rig.put(vector.dst.at, to, vector.scalar.real);
    const Real a = get(vector.src0);
    const Real b =
        vector.src1 ? get(vector.src1) : rounded(vector.scalar.real, vector.src0.at.dtype);
    if (!is_float(type)) return rig.put_bits(vector.dst.at, to, integer_model(vector, a, b));
    const Real d = op == vmla || op == vmadd || op == vaxpy ? get(vector.dst) : 0;
    rig.put(vector.dst.at, to, float_model(op, a, b, d, type, rig.chip().saturates));
  });
  rig.check(vector);
}

class Lanewise : public testing::TestWithParam<Op> {};

TEST_P(Lanewise, MatchesTheModel) {
  const Op op = GetParam();
  for_each_signature(op, kTrials, [&](Rig& rig, const Chip::Signature& types) {
    isa::Elementwise vector{op, random_loop(rig, types.dst), {}, {}, {}};
    vector.dst = random_operand(rig, types.dst, 0, vector.loop);
    if (op != vector_dup) vector.src0 = random_operand(rig, types.src0, 1, vector.loop);
    if (op <= vmadd) vector.src1 = random_operand(rig, types.src1, 2, vector.loop);
    vector.scalar = is_float(types.dst) ? Immediate(rig.pick(-999, 999) / 7.0) : rig.pick(0, 999);
    if (op == vshl || op == vshr) vector.scalar = rig.pick(0, 8 * size_of(types.dst));
    vector.round_en = op == vshr && rounded(-1, types.dst) < 0 && rig.coin();

    const bool in_place = types.dst == types.src0 && op != vector_dup && rig.pick(0, 3) == 0;
    if (in_place || isa::reads_its_destination(op)) {
      vector.dst.blk = rig.pick(1, 2);
      vector.dst.rep = 8 * vector.dst.blk + rig.pick(0, 1);
    }
    if (in_place) vector.src0 = vector.dst;
    check_elementwise(rig, vector);
  });
}

TEST(AlternateLanes, LeaveTheOthersAsTheyWere) {
  for_each_signature(vadd, kTrials, [&](Rig& rig, const Chip::Signature& types) {
    const std::uint64_t bits = 0x5555'5555'5555'5555ULL << rig.pick(0, 1);
    isa::Elementwise vector{vadd, loop_of(types.dst, rig.pick(1, 18)), {}, {}, {}};
    vector.loop.enabled = vector.loop.enabled & isa::LaneSet(bits, bits);
    vector.dst = random_operand(rig, types.dst, 0, vector.loop);
    vector.src0 = random_operand(rig, types.src0, 1, vector.loop);
    vector.src1 = random_operand(rig, types.src1, 2, vector.loop);
    check_elementwise(rig, vector);
  });
}

std::string op_name(const testing::TestParamInfo<Op>& test) {
  return std::string(name_of(test.param));
}

INSTANTIATE_TEST_SUITE_P(, Lanewise,
                         testing::Values(vadd, vsub, vmul, vdiv, vmax, vmin, vand, vor, vmla, vmadd,
                                         vln, vrec, vsqrt, vrsqrt, vabs, vrelu, vnot, vadds, vmuls,
                                         vmaxs, vmins, vshl, vshr, vaxpy, vector_dup),
                         op_name);

// Either neighbour of the exact value will do, so the model rounds the way that a first run did.
TEST(Exp, FollowsMasksAndStridesWithinAnUlp) {
  for_each_signature(vexp, kTrials, [](Rig& rig, const Chip::Signature& types) {
    const VectorLoop loop = random_loop(rig, types.dst);
    VectorOperand dst = random_operand(rig, types.dst, 0, loop);
    dst = {dst.at, rig.pick(1, 2), rig.pick(16, 19)};
    const VectorOperand src = random_operand(rig, types.dst, 1, loop);
    const isa::Elementwise vector{vexp, loop, dst, src, {}};
    rig.run(vector);
    for_each_lane(loop, [&](Index repeat, Index lane) {
      const Real exact = std::exp(rig.get(src.at, element(src, repeat, lane)));
      const bool above = rig.result(dst.at, element(dst, repeat, lane)) > exact;
      const bool in_range = std::isfinite(rounded(exact, types.dst));
      const Round mode = above ? Round::ceil : Round::floor;
      rig.put(dst.at, element(dst, repeat, lane), exact, in_range ? mode : Round::none);
    });
    rig.check(vector);
  });
}

TEST(RunningAccumulation, ReadsWhatTheRepeatBeforeWrote) {
  for (const Op op : {vadd, vsub, vmul, vmax, vmin}) {
    for (const DType type : {DType::f16, DType::f32, DType::i32}) {
      Rig rig(second_generation(), 1);
      const VectorOperand total{rig.operand(Buffer::UB, type), 1, 0};
      const VectorOperand terms{rig.operand(Buffer::UB, type, kRegion)};
      check_elementwise(rig, {op, loop_of(type, 5), total, terms, total});
    }
  }
}

TEST(MultiplyAdd, RoundsTheProductBeforeItAdds) {
  // 3 x 683 = 2049 lies midway between two f16 values, and becomes 2048. One rounding would give
  // 2050, 2050 and 1.
  Rig rig(second_generation(), 1);
  const Operand dst = rig.operand(Buffer::UB, DType::f16);
  const Operand src = rig.operand(Buffer::UB, DType::f16, kRegion);
  rig.set(dst, {0x1p-24, 1, -2048});
  rig.set(src, {683, 683, 683});
  on_every_target([&] {
    rig.run(isa::Elementwise{vaxpy, loop_of(DType::f16, 1), {dst}, {src}, {}, 3.0});
    EXPECT_EQ(rig.result(dst, 0), 2048);
    EXPECT_EQ(rig.result(dst, 1), 2048);
    EXPECT_EQ(rig.result(dst, 2), 0);
  });
}

TEST(Overflow, SaturatesOnTheFirstGenerationOnly) {
  for (const Chip* chip : {&first_generation(), &second_generation()}) {
    Rig rig(*chip, 1);
    const Operand x = rig.operand(Buffer::UB, DType::f16);
    rig.set(x, {12, -1});
    VectorLoop loop = loop_of(DType::f16, 1);
    loop.enabled = isa::LaneSet::first(2);

    rig.run(isa::Elementwise{vexp, loop, {x}, {x}, {}});
    EXPECT_EQ(rig.result(x, 0), chip->saturates ? 65504 : HUGE_VAL);
    ASSERT_EQ(rig.events().size(), 1);
    EXPECT_NEAR(rig.events()[0].exact, 162754.79, 0.01);

    rig.run(isa::Elementwise{vsqrt, loop, {x}, {x}, {}});
    EXPECT_TRUE(chip->saturates ? rig.result(x, 1) == 0 : std::isnan(rig.result(x, 1)));
    ASSERT_EQ(rig.events().size(), 1);
    EXPECT_TRUE(std::isnan(rig.events()[0].exact));
  }
}

TEST(Overflow, InALaterRepeatOfF32LeavesEveryOtherElementDoneOnce) {
  on_every_target([] {
    for (const Chip* chip : {&first_generation(), &second_generation()}) {
      Rig rig(*chip, 1);
      const Operand x = rig.operand(Buffer::UB, DType::f32);
      std::vector<Real> inputs(3 * 64, 3);
      inputs[120] = 0x1p100;
      rig.set(x, inputs);
      rig.run(isa::Elementwise{vmul, loop_of(DType::f32, 3), {x}, {x}, {x}});
      for (Index i = 0; i < std::ssize(inputs); ++i) {
        ASSERT_EQ(rig.result(x, i), i != 120 ? 9 : chip->saturates ? 0x1.FFFFFEp127 : HUGE_VAL);
      }
      ASSERT_EQ(rig.events().size(), 1);
      EXPECT_EQ(rig.events()[0].element.offset, 4 * 120);
    }
  });
}

TEST(Overflow, ASumNamesItsExactValue) {
  for (const Chip* chip : {&first_generation(), &second_generation()}) {
    Rig rig(*chip, 1);
    const Operand sum = rig.operand(Buffer::UB, DType::f16);
    const Operand x = rig.operand(Buffer::UB, DType::f16, kRegion);
    rig.set(x, std::vector<Real>(64, 2000));
    VectorLoop loop = loop_of(DType::f16, 1);
    loop.enabled = isa::LaneSet::first(64);
    rig.run(isa::Reduce{vcadd, loop, sum, 1, {x}});
    EXPECT_EQ(rig.result(sum, 0), chip->saturates ? 65504 : HUGE_VAL);
    ASSERT_EQ(rig.events().size(), 1);
    EXPECT_EQ(rig.events()[0].exact, 128000);
  }
}

void check_conversion(Rig& rig, DType from, DType to, Round mode) {
  isa::Convert convert{random_loop(rig, size_of(from) > size_of(to) ? from : to), {}, {}, mode, {}};
  convert.dst = random_operand(rig, to, 0, convert.loop);
  convert.src = random_operand(rig, from, 1, convert.loop);
  if (from == DType::i32 && to == DType::f16) convert.deqscale = 0.3;
  for_each_lane(convert.loop, [&](Index repeat, Index lane) {
    Real value = rig.get(convert.src.at, element(convert.src, repeat, lane));
    if (convert.deqscale) value *= rounded(0.3, DType::f16);
    if (from == to && std::abs(value) < 0x1p60)
      value = std::copysign(rounded(value, DType::i64, mode), value);
    rig.put(convert.dst.at, element(convert.dst, repeat, lane), value,
            convert.deqscale ? Round::none : mode);
  });
  rig.check(convert);
}

TEST(Convert, MatchesTheModelForEveryPairAndMode) {
  unsigned seed = 0;
  for (const Chip* chip : {&first_generation(), &second_generation()}) {
    for (const DType from : kDTypes) {
      for (const DType to : kDTypes) {
        if (from == DType::i4 || to == DType::i4) continue;
        for (const Round mode : chip->roundings[from][to]) {
          SCOPED_TRACE(testing::Message() << name_of(from) << " to " << name_of(to) << ", "
                                          << name_of(mode) << ", on " << chip->name);
          for (int trial = 0; trial < 4 && !HasFailure(); ++trial) {
            Rig rig(*chip, ++seed);
            check_conversion(rig, from, to, mode);
          }
        }
      }
    }
  }
  EXPECT_GT(seed, 400);
}

struct Partial {
  Real value;
  Index lane;
};

/// Lanes [first, first + count) of one repeat, as a tree of neighbours.
std::optional<Partial> reduce_model(Rig& rig, const isa::Reduce& reduce, Index repeat, Index first,
                                    Index count) {
  if (count == 1) {
    if (!reduce.loop.enabled.has(first)) return std::nullopt;
    return Partial{rig.get(reduce.src.at, element(reduce.src, repeat, first)), first};
  }
  const auto left = reduce_model(rig, reduce, repeat, first, count / 2);
  const auto right = reduce_model(rig, reduce, repeat, first + count / 2, count / 2);
  if (reduce.op == vcadd || reduce.op == vcgadd || reduce.op == vcpadd) {
    if (!left && !right) return std::nullopt;
    const Real sum = (left ? left->value : -0.0) + (right ? right->value : -0.0);
    return Partial{rounded(sum, reduce.dst.dtype, Round::none, rig.saturates()), 0};
  }
  if (!left || !right) return left ? left : right;
  const Real best =
      (reduce.op == vcmax || reduce.op == vcgmax ? greater : lesser)(left->value, right->value);
  return Partial{best, left->value == best || std::isnan(left->value) ? left->lane : right->lane};
}

class Reduction : public testing::TestWithParam<Op> {};

TEST_P(Reduction, MatchesTheModel) {
  const Op op = GetParam();
  for_each_signature(op, 2 * kTrials, [&](Rig& rig, const Chip::Signature& types) {
    const VectorLoop loop = random_loop(rig, types.dst);
    const Operand dst = rig.operand(Buffer::UB, types.dst);
    const isa::Reduce reduce{op, loop, dst, rig.pick(1, 3),
                             random_operand(rig, types.dst, 1, loop)};
    const bool with_lane = op == vcmax || op == vcmin;
    const Index groups = op == vcadd || with_lane ? 1 : (op == vcpadd ? loop.lanes / 2 : 8);
    const Index width = loop.lanes / groups;
    for (Index i = 0; i < loop.repeat * groups; ++i) {
      const auto partial = reduce_model(rig, reduce, i / groups, i % groups * width, width);
      if (!partial) continue;
      const Index to = i / groups * reduce.dst_rep * (with_lane ? 2 : groups) + i % groups;
      rig.put(dst, to, partial->value);
      if (with_lane) rig.put_bits(dst, to + 1, partial->lane);
    }
    rig.check(reduce, false);
  });
}

INSTANTIATE_TEST_SUITE_P(, Reduction,
                         testing::Values(vcadd, vcmax, vcmin, vcgadd, vcgmax, vcgmin, vcpadd),
                         op_name);

TEST(Comparisons, MatchTheModel) {
  for (const Op op : {vcmp, vcmpv, vcmpvs}) {
    for_each_signature(op, 2 * kTrials, [&](Rig& rig, const Chip::Signature& types) {
      VectorLoop loop =
          op == vcmp ? random_loop(rig, types.dst) : loop_of(types.dst, rig.pick(1, 18));
      if (op == vcmp) loop.repeat = 1;
      const Index how = is_float(types.dst) ? rig.pick(0, 5) : static_cast<Index>(Compare::eq);
      const Operand dst = rig.operand(op == vcmp ? Buffer::CMP : Buffer::UB, DType::u8);
      const VectorOperand src0 = random_operand(rig, types.dst, 1, loop);
      VectorOperand src1 = random_operand(rig, types.dst, 2, loop);
      if (rig.coin()) src1.at = src0.at;  // So that some lanes are equal.

      if (op == vcmpvs) src1 = {};
      const Immediate scalar = rig.pick(-1, 1);

      std::vector<unsigned> bytes(op == vcmp ? 16 : loop.repeat * loop.lanes / 8);
      for_each_lane(loop, [&](Index repeat, Index lane) {
        const Real a = rig.get(src0.at, element(src0, repeat, lane));
        const Real b = src1 ? rig.get(src1.at, element(src1, repeat, lane)) : scalar.real;
        const std::array holds{(a < b), (a > b), a <= b,
                               a >= b,  a == b,  a != b && !(std::isnan(a) && std::isnan(b))};
        if (holds[how]) bytes[(repeat * loop.lanes + lane) / 8] |= 1U << lane % 8;
      });
      for (Index i = 0; i < std::ssize(bytes); ++i) rig.put_bits(dst, i, bytes[i]);
      rig.check(isa::Comparison{op, static_cast<Compare>(how), loop, dst, src0, src1, scalar},
                how != static_cast<int>(Compare::ne));
    });
  }
}

TEST(Select, MatchesTheModel) {
  for_each_signature(vsel, 2 * kTrials, [](Rig& rig, const Chip::Signature& types) {
    const VectorLoop loop = random_loop(rig, types.dst);
    const bool streams = rig.chip().features.select_from_ub && rig.coin();
    const VectorOperand dst = random_operand(rig, types.dst, 0, loop);
    const VectorOperand src0 = random_operand(rig, types.dst, 1, loop);
    const VectorOperand src1 =
        streams && rig.coin() ? VectorOperand{} : random_operand(rig, types.dst, 2, loop);
    const Operand sel = streams ? rig.operand(Buffer::UB, DType::u8, 3 * kRegion)
                                : rig.operand(Buffer::CMP, DType::u8);
    for_each_lane(loop, [&](Index repeat, Index lane) {
      const Index bit = (streams ? repeat * loop.lanes : 0) + lane;
      const std::uint64_t minus_two = types.dst == DType::f16 ? 0xC000 : 0xC0000000;
      const std::uint64_t a = rig.get_bits(src0.at, element(src0, repeat, lane));
      const std::uint64_t b = src1 ? rig.get_bits(src1.at, element(src1, repeat, lane)) : minus_two;
      const bool first = (rig.get_bits(sel, bit / 8) >> bit % 8 & 1) != 0;
      rig.put_bits(dst.at, element(dst, repeat, lane), first ? a : b);
    });
    rig.check(isa::Select{loop, dst, sel, src0, src1, -2.0});
  });
}

TEST(Transpose, MatchesTheModel) {
  for_each_signature(vtranspose, 4, [](Rig& rig, const Chip::Signature& types) {
    const Operand dst = rig.operand(Buffer::UB, types.dst);
    const Operand src = rig.coin() ? dst : rig.operand(Buffer::UB, types.dst, kRegion);
    std::array<std::uint64_t, 256> tile{};
    for (Index i = 0; i < 256; ++i) tile[i] = rig.get_bits(src, i);
    for (Index i = 0; i < 256; ++i) rig.put_bits(dst, i, tile[i % 16 * 16 + i / 16]);
    rig.check(isa::Transpose{dst, src});
  });
}

TEST(Scatter, MatchesTheModel) {
  for_each_signature(vnchwconv, 4, [](Rig& rig, const Chip::Signature& types) {
    const Index size = size_of(types.dst);
    const Index width = per_block(types.dst);
    const NchwconvArgs args{size == 1 && rig.coin(), size == 1 && rig.coin(), rig.pick(1, 3),
                            rig.pick(1, 2), rig.pick(0, 3)};
    const auto lists = std::make_shared<isa::Scatter::Lists>();
    lists->dst.fill(rig.operand(Buffer::UB, types.dst));
    lists->src.fill(rig.operand(Buffer::UB, types.dst, kRegion));
    for (Index i = 0; i < 16; ++i) {
      lists->dst[i].offset += i * 5 % 16 * 8 * kBlockBytes;
      lists->src[i].offset += rig.pick(0, 99) * kBlockBytes;
    }
    for (Index repeat = 0; repeat < args.repeat; ++repeat) {
      const Index steps = args.repeat == 1 ? 1 : repeat;
      const Index to = steps * args.dst_rep * width + (args.dst_high_half ? 16 : 0);
      const Index from = steps * args.src_rep * width + (args.src_high_half ? 16 : 0);
      for (Index i = 0; i < (size == 4 ? 8 : 16); ++i) {
        for (Index j = 0; j < 16; ++j) {
          rig.copy(lists->dst[size == 4 ? 2 * i + j / 8 : i], to + j % width, lists->src[j],
                   from + i);
        }
      }
    }
    rig.check(isa::Scatter{lists, args});
  });
}

TEST(Broadcast, MatchesTheModel) {
  for_each_signature(vbrcb, 3, [](Rig& rig, const Chip::Signature& types) {
    const Operand dst = rig.operand(Buffer::UB, types.dst);
    const Operand src = rig.operand(Buffer::UB, types.dst, kRegion);
    const BrcbArgs args{rig.pick(1, 9), rig.pick(1, 3), rig.pick(0, 30)};
    const Index width = per_block(types.dst);
    for (Index i = 0; i < 8 * args.repeat; ++i) {
      const Index block = i / 8 * args.dst_rep + i % 8 * args.dst_blk;
      for (Index j = 0; j < width; ++j) rig.copy(dst, block * width + j, src, i);
    }
    rig.check(isa::Broadcast{dst, src, args});
  });
}

}  // namespace
}  // namespace tiksim::test
