// Vector instructions over any number of contiguous elements: the repeat limit and the last
// repeat's mask are taken care of.
#pragma once

#include "tiksim/tik.hpp"

namespace tiksim::tiles {

/// Such as &Core::vadd, &Core::vexp and &Core::vmuls.
using BinaryOp = void (Core::*)(Ub<>, Ub<>, Ub<>, const BinaryArgs&, Source);
using UnaryOp = void (Core::*)(Ub<>, Ub<>, const UnaryArgs&, Source);
using ScalarOp = void (Core::*)(Ub<>, Ub<>, Immediate, const UnaryArgs&, Source);

void lanewise(Core& core, BinaryOp op, Ub<> dst, Ub<> src0, Ub<> src1, Index count,
              Source at = Source::current());
void lanewise(Core& core, UnaryOp op, Ub<> dst, Ub<> src, Index count,
              Source at = Source::current());
void lanewise(Core& core, ScalarOp op, Ub<> dst, Ub<> src, Immediate scalar, Index count,
              Source at = Source::current());
void fill(Core& core, Ub<> dst, Immediate value, Index count, Source at = Source::current());
/// To nearest even, unless `mode` says otherwise.
void convert(Core& core, Ub<> dst, Ub<> src, Index count, Round mode = Round::none,
             Source at = Source::current());

/// The elements that one instruction covers.
struct Run {
  Index first = 0;
  Mask mask;
  Index repeat = 0;
};

/// Cuts `count` elements into runs, for the instructions above and any other.
void for_each_run(Index count, DType widest, const std::function<void(const Run&)>& issue);

}  // namespace tiksim::tiles
