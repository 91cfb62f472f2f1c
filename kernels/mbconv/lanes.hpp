// Fixed-point steps on the vector unit.
#pragma once

#include "tiksim/tiles/rows.hpp"

namespace tiksim::mbconv {

/// Every element of a tile, or of several that lie back to back, with operations in place.
class Lanes {
 public:
  Lanes(Core& core, const tiles::Matrix& tile, Index tile_count = 1)
      : core_(core), start_(tile.ub()), count_(tile_count * tiles::padded_size(tile)) {}

  void set(tiles::ScalarOp op, const Lanes& from, Immediate scalar,
           Source at = Source::current()) const {
    tiles::lanewise(core_, op, start_, from.start_, scalar, count_, at);
  }
  void apply(tiles::ScalarOp op, Immediate scalar, Source at = Source::current()) const {
    set(op, *this, scalar, at);
  }
  void apply(tiles::BinaryOp op, const Lanes& other, Source at = Source::current()) const {
    tiles::lanewise(core_, op, start_, start_, other.start_, count_, at);
  }
  /// The same bits, which shifts then treat as having no sign.
  Lanes bits() const {
    Lanes raw = *this;
    raw.start_ = start_.reinterpret(DType::u32);
    return raw;
  }

  /// Multiplies by 2^-shift, towards zero: a negative value first gains 2^shift - 1.
  void rescale(Index shift, const Lanes& spare) const {
    if (shift < 0) bits().apply(&Core::vshl, -shift);
    if (shift <= 0) return;
    if (shift > 1) spare.set(&Core::vshr, *this, 31);
    spare.bits().set(&Core::vshr, (shift > 1 ? spare : *this).bits(), 32 - shift);
    apply(&Core::vadd, spare);
    apply(&Core::vshr, shift);
  }

  void wrap(Index width) const {
    if (width == 32) return;
    bits().apply(&Core::vshl, 32 - width);
    apply(&Core::vshr, 32 - width);
  }

  void clip(Immediate low, Immediate high) const {
    apply(&Core::vmaxs, low);
    apply(&Core::vmins, high);
  }

  /// Keeps the low `shift` bits, and leaves the rest, shifted down, in `high`.
  void split(Index shift, const Lanes& high) const {
    high.set(&Core::vshr, *this, shift);
    bits().apply(&Core::vshl, 32 - shift);
    bits().apply(&Core::vshr, 32 - shift);
  }

 private:
  Core& core_;
  Ub<> start_;
  Index count_;
};

}  // namespace tiksim::mbconv
