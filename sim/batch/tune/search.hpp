// Finds a cheap point of a grid with few measurements. It knows nothing of kernels.
#pragma once

#include <functional>
#include <optional>

#include "batch/tune/surrogate.hpp"

namespace tiksim {

struct SearchProblem {
  std::vector<Dimension> dimensions;
  Point start;  ///< Measured first.
  /// How many more points may be measured.
  std::function<Index()> remaining;
  /// A quick test, which spares `measure` the points that cannot run.
  std::function<std::vector<bool>(const std::vector<Point>&)> fit;
  /// A positive cost for each point; empty where it turns out not to run after all.
  std::function<std::vector<std::optional<double>>(const std::vector<Point>&)> measure;
};

/// Measures a few scattered points, then those that a model of the costs finds most promising,
/// until the budget is spent or the model gives none a chance. Always asks for the same points.
void search(const SearchProblem& problem);

}  // namespace tiksim
