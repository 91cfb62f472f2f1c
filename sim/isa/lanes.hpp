// How a vector instruction walks over UB.
#pragma once

#include <algorithm>
#include <bit>

#include "tiksim/isa/vector_args.hpp"

namespace tiksim::isa {

/// The mask register: a bit for each of up to 128 lanes.
class LaneSet {
 public:
  LaneSet() = default;
  LaneSet(std::uint64_t high, std::uint64_t low) : bits_(Bits{high} << 64U | low) {}

  static LaneSet first(Index count) {
    LaneSet set;
    if (count > 0) set.bits_ = ~Bits{0} >> (128 - std::min<Index>(count, 128));
    return set;
  }

  bool has(Index lane) const { return ((bits_ >> lane) & 1U) != 0; }
  bool empty() const { return bits_ == 0; }
  LaneSet operator&(LaneSet other) const {
    other.bits_ &= bits_;
    return other;
  }
  bool operator==(const LaneSet&) const = default;

  /// Calls `visit(first lane, count)` for each run of enabled lanes.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    for (Bits rest = bits_; rest != 0;) {
      const Index begin = lowest(rest);
      const Index end = lowest(~(rest | first(begin).bits_));
      visit(begin, end - begin);
      rest &= ~first(end).bits_;
    }
  }

 private:
  using Bits = __uint128_t;

  static Index lowest(Bits bits) {
    const auto low = static_cast<std::uint64_t>(bits);
    return low != 0 ? std::countr_zero(low)
                    : 64 + std::countr_zero(static_cast<std::uint64_t>(bits >> 64U));
  }

  Bits bits_ = 0;
};

struct VectorLoop {
  Mask mask;        ///< As the kernel wrote it.
  LaneSet enabled;  ///< What that means here; no lane at or beyond `lanes`.
  Index lanes = 0;  ///< Of one repeat, by the widest operand.
  Index repeat = 0;
  bool counted = false;  ///< Counter mode, in which `repeat` has no limit.
  Index tail = 0;  ///< The lanes of the last of several repeats, if counter mode leaves it short.

  bool sets_mask() const { return mask.form != Mask::Form::keep; }
  bool all_lanes() const { return enabled == LaneSet::first(lanes); }
};

/// Strides go from start to start, in blocks.
struct VectorOperand {
  Operand at;
  Index blk = 1;
  Index rep = 8;

  explicit operator bool() const { return static_cast<bool>(at); }

  /// Bytes from the operand's start to one lane of one repeat.
  Index offset(Index repeat, Index lane) const {
    const Index byte = lane * at.element_bytes();
    return (repeat * rep + byte / kBlockBytes * blk) * kBlockBytes + byte % kBlockBytes;
  }
};

}  // namespace tiksim::isa
