// An MBConv block: its sizes, its number formats, and what follows from them.
#pragma once

#include <array>

#include "tiksim/tiles/sweep.hpp"

namespace tiksim::mbconv {

using tiles::Sweep;

/// An integer q stands for q x 2^scale. Floats have 32 bits and a scale of 0.
struct Format {
  Index bits = 32;
  Index scale = 0;

  DType dtype() const { return bits == 32 ? DType::f32 : bits == 16 ? DType::i16 : DType::i8; }
};

/// A sum of products for each channel, then (sum + offset) x gain, and perhaps ReLU6.
struct Stage {
  Index terms = 1;
  Index channels = 1;
  bool relu6 = true;
  Format input = {};
  Format filter = {};
  Format offset = {};
  Format gain = {};
  Format output = {};

  // Fixed point only. A positive shift divides by that power of two, towards zero.
  Index sum_shift = 0;
  Index offset_shift = 0;
  Index result_shift = 0;
  Index working_bits = 32;
  Index six = 0;  ///< ReLU6's ceiling, before the result's shift.

  /// The levels of the tree that adds the terms. Fixed point halves at each.
  Index depth() const;
  bool is_float() const { return filter.dtype() == DType::f32; }
  /// What the vector unit computes in.
  DType wide() const { return is_float() ? DType::f32 : DType::i32; }
};

/// Fills in the shifts and the ceiling, and with ReLU6 the output's format. `profile_scale` is that
/// of sum + offset as a 16-bit number.
void derive(Stage& stage, Index profile_scale);

struct Block {
  Index images = 1;
  Sweep down;
  Sweep across;
  std::array<Stage, 3> stages;
  bool exact = false;  ///< Sums are exact and divided once, rather than halved in a tree.
  bool saturate = false;

  const Stage& expand() const { return stages[0]; }
  const Stage& depthwise() const { return stages[1]; }
  const Stage& project() const { return stages[2]; }
};

/// Declares the parameters, and refuses those that describe no block.
Block declare_block(Tik& tik);

/// A stage's tensors in GM.
struct Weights {
  Gm<> filter;
  Gm<> gain;
  Gm<> offset;
};

struct Tensors {
  Gm<> a;
  std::array<Weights, 3> stages;
  Gm<> c;
};

Tensors declare_tensors(Tik& tik, const Block& block);

}  // namespace tiksim::mbconv
