// Covers rows and columns with as few vector instructions as their strides allow.
#pragma once

#include "tiksim/ascendc/bridge.hpp"

namespace tiksim::ascendc::library {

struct View {
  Operand start;
  Index pitch = 0;       ///< Elements from row to row; 0 where all rows are the same.
  bool spreads = false;  ///< One block of equal lanes stands for a whole row.
};

/// What one instruction covers, with the strides of each view in the order of the views.
struct Strip {
  struct Strided {
    Operand start;
    Index blk = 1;
    Index rep = 8;
  };

  Mask mask;
  Index repeat = 1;
  std::array<Strided, 3> of = {};

  UnaryArgs unary() const { return {mask, repeat, of[0].blk, of[1].blk, of[0].rep, of[1].rep}; }
  BinaryArgs binary() const {
    return {mask, repeat, of[0].blk, of[1].blk, of[2].blk, of[0].rep, of[1].rep, of[2].rep};
  }
  ConvArgs conversion(Round mode) const {
    return {mask, mode, repeat, of[0].blk, of[1].blk, of[0].rep, of[1].rep};
  }
};

using Emit = std::function<void(const Strip&, const Call&)>;

void sweep(Index rows, Index cols, std::span<const View> views, const Emit& emit, const Call& at);

}  // namespace tiksim::ascendc::library
