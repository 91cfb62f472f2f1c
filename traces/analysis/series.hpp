// Quantities over time.
#pragma once

#include "store/trace.hpp"

namespace tiksim::trace {

/// The mean of a quantity in each of a few equal parts of a window.
class Series {
 public:
  /// Over what the trace holds of `window`. No part is shorter than a cycle.
  Series(const Trace& trace, const Window& window, Index parts);

  /// Raises the quantity by `height` in the cycles [begin, end).
  void add(Index begin, Index end, double height);

  Index begin() const { return begin_; }
  Index end() const { return end_; }
  const std::vector<double>& means() const { return means_; }

 private:
  Index begin_;
  Index end_;
  std::vector<double> means_;
};

/// For each buffer of each core: the bytes of the tensors in use, from each cycle at which they
/// change.
using Occupancy = std::map<std::pair<CoreId, Buffer>, std::map<Index, Index>>;

Occupancy occupancy(const Trace& trace, const Filter& filter);

}  // namespace tiksim::trace
