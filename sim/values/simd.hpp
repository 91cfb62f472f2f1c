// The loops that take the time, compiled for several instruction sets. Every one of them gives the
// same bits on every set. Floating-point work of any element type is done on arrays of f32.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tiksim/memory/buffer.hpp"

namespace tiksim::values {

enum class Formula : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  max,
  min,
  exp,
  sqrt,
  abs,
};

inline constexpr Index kWidestVector = 16;

struct FormulaInputs {
  const float* a;
  const float* b;
  bool b_is_scalar = false;  ///< Then `b` holds `kWidestVector` copies of it.
};

/// Whole repeats of f16 or f32, where they lie. Steps count bytes from one repeat to the next.
struct WholeRepeats {
  DType type;
  std::byte* dst;
  const std::byte* a;
  const std::byte* b;
  Index dst_step, a_step, b_step;
  Index repeats;
};

/// sums = start + a x b, for a few groups of 16 columns. Rows are padded to 16.
struct PanelProduct {
  static constexpr Index kMaxGroups = 3;

  const float* a;  ///< zZ with 16 x 16 fractals.
  Index a_pitch;   ///< From one row of fractals to the next.
  const float* b;  ///< [group][k][16]
  Index b_pitch;
  const float* start;  ///< [group][row][16], as `sums`. Null stands for zeros.
  float* sums;
  Index sums_pitch;
  Index rows, depth, groups;
  bool settles = false;  ///< Store the sums as `narrow` would to f32.
  bool saturates = false;
};

struct Simd {
  /// From f16, bf16, f32, or an 8-bit integer.
  void (*widen)(const std::byte* from, DType type, Index count, float* to);

  /// To f16, bf16 or f32, as `round_to_float` does to nearest even.
  void (*narrow)(const float* from, Index count, DType type, bool saturates, std::byte* to);

  /// Whether any value is NaN, or larger in magnitude than `limit`.
  bool (*any_beyond)(const float* values, Index count, float limit);

  void (*apply)(Formula formula, const FormulaInputs& inputs, Index count, float* results);

  /// Works through the repeats in order, for a formula of at most two inputs. Stops before the
  /// first one with a result that is not finite, and gives the number that it has stored.
  Index (*apply_while_finite)(Formula formula, const WholeRepeats& work);

  /// results[i] = values[2i] op values[2i + 1], for add, max or min. May work in place.
  void (*fold_pairs)(Formula formula, const float* values, Index pairs, float* results);

  /// The first position of `wanted`, or `count`, which is a multiple of `kWidestVector`.
  Index (*find)(const float* values, Index count, float wanted);

  void (*copy_fractal)(const std::byte* from, std::byte* to);

  /// One 16 x 16 fractal of 16-bit elements, into another.
  void (*transpose)(const std::byte* from, std::byte* to);

  void (*multiply)(const PanelProduct& product);
};

/// The loops for the best instruction set that this CPU runs.
const Simd& simd();

}  // namespace tiksim::values
