// The masked copy, and the instructions that do two things to a lane, against a scalar model.
#include "sim/values/lanes.hpp"

namespace tiksim::test {
namespace {

Real fused_model(Op op, Real a, Real b, Real before, DType source) {
  // A sum of 16-bit integers wraps, as it does for vadd.
  const auto as_source = [&](Real exact) -> Real {
    return source == DType::i16 ? static_cast<std::int16_t>(static_cast<Index>(exact))
                                : rounded(exact, source);
  };
  // clang-format off
  switch (op) {
    case Op::vcopy:     return a;
    case Op::vlrelu:    return a < 0 ? a * b : a;
    case Op::vaddrelu:  return greater(source == DType::i16 ? as_source(a + b) : a + b, 0);
    case Op::vsubrelu:  return greater(source == DType::i16 ? as_source(a - b) : a - b, 0);
    case Op::vmaddrelu: return greater(as_source(a * before) + b, 0);
    case Op::vmulconv:  return a * b;
    default:            return greater((a + b) / 0x1p14L, 0);
  }
  // clang-format on
}

TEST(Fused, MatchTheModel) {
  using enum Op;
  for (const Op op : {vcopy, vlrelu, vaddrelu, vsubrelu, vmaddrelu, vmulconv, vadddeqrelu}) {
    SCOPED_TRACE(name_of(op));
    for_each_signature(op, 4, [&](Rig& rig, const Chip::Signature& types) {
      isa::Elementwise vector{op, random_loop(rig, types.src0), {}, {}, {}};
      // Small values keep the integer results in range, and halves make ties.
      const auto operand = [&](DType type, Index region) -> VectorOperand {
        const Operand at = rig.operand(Buffer::UB, type, region * kRegion);
        std::vector<Real> values(kRegion / size_of(type));
        for (Real& value : values) value = rounded(rig.pick(-60, 60) / 2.0L, type);
        rig.set(at, values);
        const Index blocks = vector.loop.lanes / per_block(type);
        const Index blk = blocks == 8 ? rig.pick(1, 2) : 1;
        return {at, blk, blocks * blk + rig.pick(0, 2)};
      };
      vector.dst = operand(types.dst, 0);
      vector.src0 = operand(types.src0, 1);
      if (op != vcopy && op != vlrelu) vector.src1 = operand(types.src0, 2);
      if (op == vlrelu || op == vadddeqrelu) vector.scalar = op == vlrelu ? 0.375 : 0x1p-14;
      for_each_lane(vector.loop, [&](Index repeat, Index lane) {
        const auto get = [&](const VectorOperand& from) {
          return rig.get(from.at, element(from, repeat, lane));
        };
        rig.put(
            vector.dst.at, element(vector.dst, repeat, lane),
            fused_model(op, get(vector.src0), vector.src1 ? get(vector.src1) : vector.scalar.real,
                        op == vmaddrelu ? get(vector.dst) : 0, types.src0));
      });
      rig.check(vector);
    });
  }
}

}  // namespace
}  // namespace tiksim::test
