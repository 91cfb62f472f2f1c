// How quantized values reach the cube: as codes of a type that it multiplies, times scales.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "quant/blocks.hpp"
#include "quant/format.hpp"
#include "tiksim/memory/array.hpp"

namespace tiksim::quant {

struct Quantized {
  const Format& format;
  const Array& values;
  /// The device quantizes it, so `values` is still the input, and only its shape counts.
  bool on_device = false;
};

/// A factor for each block of an operand.
struct Scales {
  Blocks blocks;
  std::vector<float> factors;

  bool uniform() const { return factors.size() == 1; }
  float of(Index flat) const { return factors[blocks.of(flat)]; }
};

/// Each value is exactly its code times its scale.
struct Encoding {
  DType type;
  Scales x;
  Scales y;
  /// From 0 to k. Between two cuts no scale changes along k, and no sum of i8 can overflow.
  std::vector<Index> cuts;

  Index runs() const { return std::ssize(cuts) - 1; }
  bool uniform() const { return x.uniform() && y.uniform(); }
};

/// The narrowest type that holds both formats and the values at hand.
Encoding narrowest_encoding(const Quantized& x, const Quantized& y);

/// Empty if `type` cannot hold the values at hand.
std::optional<Encoding> encoding_in(DType type, const Quantized& x, const Quantized& y);

/// The codes of `values`, in the same shape.
Array codes_of(DType type, const Array& values, const Scales& scales);

}  // namespace tiksim::quant
