// A stage's arithmetic on the vector unit. A tile is `padded`, in UB, with a row for each pixel: up
// to 255 of them, and up to `kChunk` channels. Its elements are i32, or f32.
#pragma once

#include "mbconv/block.hpp"
#include "tiksim/tiles/matrix.hpp"

namespace tiksim::mbconv {

using tiles::Extent;
using tiles::Matrix;

inline constexpr Index kChunk = 64;  ///< The channels of one repeat.

/// Calls `visit` with each run of up to `kChunk` channels.
void for_each_chunk(Index channels, const std::function<void(Extent)>& visit);

/// Tiles of one shape, back to back.
class Stack {
 public:
  Stack(Core& core, DType type, Index rows, Index cols, Index tiles, Source at = Source::current());

  Matrix operator[](Index tile) const;

 private:
  Matrix first_;
  Tensor<Buffer::UB> space_;
};

/// A tile from i8, i16 or its own type. `rows(staged)` copies the source's rows into a matrix.
void load_wide(Core& core, const Matrix& tile, DType stored,
               const std::function<void(const Matrix&)>& rows, Source at = Source::current());
void load_wide(Core& core, const Matrix& tile, const Matrix& from, Source at = Source::current());

/// The reverse, for values within the range of `stored`.
void store_narrow(Core& core, const Matrix& tile, DType stored,
                  const std::function<void(const Matrix&)>& rows, Source at = Source::current());

/// Writes the next term of a sum, whose number it is given, into a tile.
using Addend = std::function<void(const Matrix& tile, Index term)>;

/// The tiles that each way of summing needs, and that are then enough for `finish`.
inline Index tree_tiles(const Stage& stage) { return stage.depth() + 3; }
inline constexpr Index kExactTiles = 4;

/// Leaves in `stack[0]` the stage's terms added in neighbouring pairs, level by level. In fixed
/// point each operand is first halved, towards zero.
void tree_sum(Core& core, const Stage& stage, const Stack& stack, const Addend& term,
              Source at = Source::current());

/// Leaves in `stack[0]` the sum of term i times `weights[i]`, a power of two or its negative. In
/// fixed point that sum, which may pass 32 bits, is divided by 2^depth, towards zero.
void exact_sum(Core& core, const Stage& stage, const Stack& stack,
               const std::vector<Index>& weights, const Addend& term,
               Source at = Source::current());

/// What follows a sum, for some channels of a stage.
class Finisher {
 public:
  Finisher(Core& core, const Stage& stage, const Weights& weights, Extent channels, bool saturate,
           Source at = Source::current());

  /// Turns the sums in `stack[0]` into results in the range of the stage's output.
  void finish(const Stack& stack, Source at = Source::current()) const;

 private:
  Core& core_;
  const Stage& stage_;
  bool saturate_;
  Stack rows_;  ///< The gain, the rescaled offset, and a spare.
};

}  // namespace tiksim::mbconv
