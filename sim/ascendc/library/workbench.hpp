// Lets a library function be written as a formula. Each operator issues one vector instruction on
// f32 arrays, which live in the caller's temporary space for as long as a value names them.
#pragma once

#include <bitset>
#include <memory>

#include "tiksim/ascendc/bridge.hpp"

namespace tiksim::ascendc::library {

class Workbench;

class Array {
 public:
  Array(Workbench& bench, std::shared_ptr<const Operand> place)
      : bench_(&bench), place_(std::move(place)) {}

  const Operand& place() const { return *place_; }

  Array apply(Op op, Immediate scalar = {}) const;
  Array apply(Op op, const Array& other) const;
  Array rounded(Round mode) const;
  /// An array of the same length, with `value` in every lane.
  Array filled(double value) const;

 private:
  Workbench* bench_;
  std::shared_ptr<const Operand> place_;
};

class Workbench {
 public:
  /// Arrays of `count` elements, `pitch` bytes apart. With no elements it issues nothing, and only
  /// counts the arrays.
  Workbench(const Operand& space, Index pitch, Index count, const Call& at)
      : space_(space), pitch_(pitch), count_(count), at_(at) {}

  Array load(const Operand& from);
  void store(const Operand& to, const Array& from);
  Index most_arrays() const { return most_; }

 private:
  friend class Array;

  /// A new array, which `write(place, mask, at)` fills.
  Array make(const std::function<void(const Operand&, const Mask&, const Call&)>& write);

  Operand space_;
  Index pitch_;
  Index count_;
  Call at_;
  std::bitset<32> taken_;
  Index most_ = 0;
};

inline Array operator+(const Array& a, const Array& b) { return a.apply(Op::vadd, b); }
inline Array operator-(const Array& a, const Array& b) { return a.apply(Op::vsub, b); }
inline Array operator*(const Array& a, const Array& b) { return a.apply(Op::vmul, b); }
inline Array operator/(const Array& a, const Array& b) { return a.apply(Op::vdiv, b); }
inline Array operator+(const Array& a, double b) { return a.apply(Op::vadds, b); }
inline Array operator*(const Array& a, double b) { return a.apply(Op::vmuls, b); }
inline Array operator-(const Array& a) { return a * -1; }
inline Array operator-(double a, const Array& b) { return -b + a; }
inline Array operator/(double a, const Array& b) { return b.filled(a) / b; }
inline Array abs(const Array& a) { return a.apply(Op::vabs); }
inline Array exp(const Array& a) { return a.apply(Op::vexp); }
inline Array log(const Array& a) { return a.apply(Op::vln); }
inline Array sqrt(const Array& a) { return a.apply(Op::vsqrt); }
inline Array clamp(const Array& a, double limit) {
  return a.apply(Op::vmins, limit).apply(Op::vmaxs, -limit);
}

}  // namespace tiksim::ascendc::library
