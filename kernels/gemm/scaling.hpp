#pragma once

#include "tiksim/tiles.hpp"

namespace tiksim::gemm {

/// The last step of a result: alpha x value + beta x c. With beta = 0, c is never read.
struct Scaling {
  float alpha = 1;
  float beta = 0;
  /// f32. A pitch of 0 repeats one row, with beta = 1.
  tiles::Matrix c = {};

  static Scaling adding(const tiles::Matrix& addend) { return {1, 1, addend}; }

  bool changes_values() const { return alpha != 1 || beta != 0; }
  Scaling with(const tiles::Matrix& other_c) const { return {alpha, beta, other_c}; }

  /// Scales `strip.values` in place.
  void apply(Core& core, const tiles::Strip& strip, Source at = Source::current()) const;
};

}  // namespace tiksim::gemm
