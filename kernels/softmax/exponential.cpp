#include "softmax/exponential.hpp"

#include <numbers>

#include "tiksim/tiles/vector.hpp"

namespace tiksim::softmax {

using namespace tiles;

Index exponential_scratch_bytes(const Chip& chip) { return chip.has(Op::vexp, DType::f32) ? 0 : 8; }

void exponentiate(Core& core, Ub<> x, Index count, Source at) {
  const Scope frame = core.frame(at);
  if (core.chip().has(Op::vexp, DType::f32)) return lanewise(core, &Core::vexp, x, x, count);

  // e^x = 2^n e^r, with n whole and |r| <= ln(2) / 2. Below -88, n = -127 and 2^n comes out as 0.
  const auto power = core.ub<float>("power", {count});
  const auto work = core.ub<float>("work", {count});
  fill(core, work, -88, count);
  lanewise(core, &Core::vmax, x, x, work, count);

  // Adding this rounds to n, and leaves n + 127 in the low bits.
  constexpr double kAnchor = 0x1.8p23 + 127;
  lanewise(core, &Core::vmuls, power, x, std::numbers::log2e, count);
  lanewise(core, &Core::vadds, power, power, kAnchor, count);
  lanewise(core, &Core::vadds, work, power, -kAnchor, count);
  lanewise(core, &Core::vaxpy, x, work, -std::numbers::ln2, count);

  // There are no shifts, so an integer product moves those bits into the exponent.
  const Ub<> power_bits = power.reinterpret(DType::i32);
  fill(core, work.reinterpret(DType::i32), 1 << 23, count);
  lanewise(core, &Core::vmul, power_bits, power_bits, work.reinterpret(DType::i32), count);

  fill(core, work, 1.0 / 720, count);
  for (const double factorial : {120, 24, 6, 2, 1, 1}) {
    lanewise(core, &Core::vmul, work, work, x, count);
    lanewise(core, &Core::vadds, work, work, 1 / factorial, count);
  }
  lanewise(core, &Core::vmul, x, work, power, count);
}

}  // namespace tiksim::softmax
