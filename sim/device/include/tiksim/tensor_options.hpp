#pragma once

#include <functional>
#include <limits>
#include <optional>

#include "tiksim/dsl/random.hpp"

namespace tiksim {

struct GmOptions {
  /// Fills an input that the user does not give, such as valid indices or a mask.
  std::function<void(Array&, Random&)> generate = {};
  /// An output or workspace that the runtime clears before the first launch, for atomic adds.
  bool zeroed = false;
  /// Transfers of this tensor do not allocate in L2.
  bool l2_bypass = false;
  /// The tensor takes the shape of the user's file, if that has no more elements than it declares.
  bool shape_is_limit = false;
};

/// An element passes within absolute + relative * |expected| + of_largest * max |expected| +
/// min(of_nearby * the size of the values near it, nearby_limit).
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  double of_largest = 0;
  /// For sums that cancel, whose error follows their neighbours' size and not their own. That size
  /// is the 90th percentile among 256 adjacent elements, so that no outlier sets it.
  double of_nearby = 0;
  double nearby_limit = std::numeric_limits<double>::infinity();
};

/// A user's tolerance, as for numpy's allclose. A part that is left out keeps its default.
struct Closeness {
  std::optional<double> rtol = {};
  std::optional<double> atol = {};
};

}  // namespace tiksim
