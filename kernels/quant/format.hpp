// The nine number formats of MASE's quantized products.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tiksim/memory/index.hpp"

namespace tiksim::quant {

enum class Family : std::uint8_t {
  integer,
  binary,
  ternary,
  minifloat_denorm,
  minifloat_ieee,
  log,
  block_fp,
  block_minifloat,
  block_log,
  unquantized,  ///< f32, as it is.
};

inline constexpr std::array<std::string_view, 9> kFamilyNames{
    "integer", "binary",   "ternary",         "minifloat_denorm", "minifloat_ieee",
    "log",     "block_fp", "block_minifloat", "block_log"};

/// One operand's format. Each family reads only its own fields.
struct Format {
  Family family = Family::unquantized;
  int width = 0;
  int frac_width = 0;
  bool rounds_down = false;  ///< Integers.
  int exponent_width = 0;    ///< In the log formats, `width` - 1.
  int exponent_bias = 0;
  int exponent_bias_width = 0;  ///< Where each block has its own bias.
  Shape block_size = {};        ///< [rows, cols], or [cols] with all rows; -1 is a whole axis.
  bool stochastic = false;
  /// Binary and ternary codes are multiplied by a mean magnitude; binary ones are then 0 and 1.
  bool scaled = false;

  bool has_blocks() const { return !block_size.empty(); }
  /// The bits of the fraction, without a hidden one.
  int mantissa_width() const {
    return width - 1 - (family == Family::block_fp ? 0 : exponent_width);
  }
};

/// The exponents of an `exponent_width` field.
struct Exponents {
  Exponents(const Format& format, int bias)
      : min(-bias), max((1 << format.exponent_width) - 1 - bias) {}

  int min;
  int max;
};

}  // namespace tiksim::quant
