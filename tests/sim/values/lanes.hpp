// Random masks and strides, and the plain way through their lanes.
#pragma once

#include <cmath>

#include "sim/values/rig.hpp"

namespace tiksim::test {

using isa::VectorLoop;
using isa::VectorOperand;

inline constexpr Index kRegion = Rig::kBytes / 4;
inline constexpr int kTrials = 8;

inline VectorLoop loop_of(DType widest, Index repeat) {
  return {{}, isa::LaneSet::first(lanes_of(widest)), lanes_of(widest), repeat};
}

inline VectorLoop random_loop(Rig& rig, DType widest) {
  VectorLoop loop = loop_of(widest, rig.pick(0, 3) == 0 ? 18 : rig.pick(1, 3));
  const auto word = [&] {
    const std::uint64_t bits = rig.pick(0, 0xFFFFFFFF) * 0x9E3779B97F4A7C15;
    return rig.coin() ? bits : bits & 0xFFFF00000000F0FF;  // With whole blocks left out.
  };
  const Index form = rig.pick(0, 2);
  if (form == 1) loop.enabled = isa::LaneSet::first(rig.pick(1, loop.lanes));
  if (form == 2) loop.enabled = loop.enabled & isa::LaneSet(word(), word() | 0x10);
  return loop;
}

inline VectorOperand random_operand(Rig& rig, DType type, Index region, const VectorLoop& loop) {
  const auto values = rig.coin() ? Rig::Values::wild : Rig::Values::tame;
  const Operand at = rig.operand(Buffer::UB, type, region * kRegion + 32 * rig.pick(0, 3), values);
  if (rig.coin()) return {at, 1, loop.lanes / per_block(type)};
  const bool is_destination = region == 0;
  return {at, rig.pick(is_destination && rig.chip().split ? 1 : 0, 3), rig.pick(0, 19)};
}

inline Index element(const VectorOperand& operand, Index repeat, Index lane) {
  const Index width = per_block(operand.at.dtype);
  return (repeat * operand.rep + lane / width * operand.blk) * width + lane % width;
}

inline void for_each_lane(const VectorLoop& loop, const std::function<void(Index, Index)>& visit) {
  for (Index repeat = 0; repeat < loop.repeat; ++repeat) {
    for (Index lane = 0; lane < loop.lanes; ++lane) {
      if (loop.enabled.has(lane)) visit(repeat, lane);
    }
  }
}

inline Real greater(Real a, Real b) {
  if (std::isnan(a) || std::isnan(b)) return NAN;
  return a > b || (a == b && !std::signbit(a)) ? a : b;
}

inline Real lesser(Real a, Real b) { return -greater(-a, -b); }

}  // namespace tiksim::test
