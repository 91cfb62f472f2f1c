// What the headers of Ascend C's high-level library call. Each function issues real instructions,
// but they are not the vendor's.
#pragma once

#include "tiksim/ascendc/bridge.hpp"

namespace tiksim::ascendc {

/// The temporary space of a call. Without a tensor, it is what the TPipe has not given out.
struct Work {
  Operand space = {};
  Index bytes = 0;
};

/// A tensor, or else one number for every element.
struct Input {
  Input() = default;
  template <std::convertible_to<const Operand&> Tensor>
  Input(const Tensor& elements) : tensor(static_cast<const Operand&>(elements)) {}
  Input(double value) : number(value) {}

  explicit operator bool() const { return static_cast<bool>(tensor) || number; }

  Operand tensor;
  std::optional<double> number;
};

/// The arguments of any function. Each takes only some, and skips the results that are left out.
struct LibraryArgs {
  Operand dst = {};
  Input src = {};
  Input other = {};  ///< The second source, or a mask.
  Input scale = {};  ///< This and `shift` hold a row.
  Input shift = {};

  // These hold a value for each row.
  Operand sum = {}, max = {}, correction = {}, old_sum = {}, old_max = {};
  Operand mean = {}, variance = {}, reciprocal_deviation = {};
  bool packed = true;  ///< Side by side, and not each in all lanes of a block.

  Index rows = 1;
  Index cols = 0;
  Index pitch = cols;  ///< Elements from one row to the next.
  Index dst_pitch = pitch;
  Index other_pitch = pitch;
  double alpha = 1;
  double epsilon = 0;
};

// clang-format off
#define TIKSIM_MATH(X)                                                                             \
  X(Sin) X(Cos) X(Tan) X(Asin) X(Acos) X(Atan) X(Sinh) X(Cosh) X(Tanh) X(Asinh) X(Acosh) X(Atanh)  \
  X(Sigmoid) X(Erf) X(Erfc) X(Log) X(Log2) X(Log10) X(Floor) X(Ceil) X(Round) X(Trunc) X(Frac)     \
  X(Sign) X(Silu)
#define TIKSIM_MATH_OF_TWO(X) X(Fmod) X(Xor) X(GeGLU) X(ReGlu)
// clang-format on

/// Works through the rows or columns in pieces that fit `work`.
void run_function(std::string_view name, const LibraryArgs& args, const Work& work, const Call& at);

struct WorkBytes {
  std::uint32_t most;   ///< With these it takes all at once.
  std::uint32_t least;  ///< With fewer it cannot run.
};

WorkBytes work_bytes(std::string_view name, Index rows, Index cols);

/// Each row of `dst` is `left` values, the `cols` elements of a row of `src`, and values to its
/// end.
void pad_rows(const LibraryArgs& args, Index left, Immediate value, const Work& work,
              const Call& at);
/// `count` scores with their indices, a multiple of 32, into pairs in `dst`. `work` is as large.
void sort_all(const Operand& dst, const Operand& scores, const Operand& indices,
              const Operand& work, Index count, const Call& at);
void split_pairs(const Operand& scores, const Operand& indices, const Operand& pairs, Index count,
                 const Call& at);
/// The first `k` of each row. `args.other` holds the indices of one row, or else they count from 0.
void top_k(const LibraryArgs& args, const Operand& indices, Index k, bool largest, const Work& work,
           const Call& at);
/// A copy of the scores, their indices, and the pairs twice.
constexpr Index top_k_bytes(Index pitch) { return (4 + 4 + 2 * kSortPairBytes) * pitch; }

}  // namespace tiksim::ascendc
