#pragma once

#include <functional>

#include "tiksim/dsl/random.hpp"

namespace tiksim {

struct GmOptions {
  /// Fills an input that the user does not give, such as valid indices or a mask.
  std::function<void(Array&, Random&)> generate = {};
  /// An output or workspace that the runtime clears before the first launch, for atomic adds.
  bool zeroed = false;
  /// Transfers of this tensor do not allocate in L2.
  bool l2_bypass = false;
};

/// An element passes within absolute + relative * |expected| + of_largest * max |expected|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  double of_largest = 0;
};

}  // namespace tiksim
