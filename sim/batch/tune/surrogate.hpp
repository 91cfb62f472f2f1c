// Predicts the cost of a point from the points measured so far: a Gaussian process.
#pragma once

#include <vector>

#include "tiksim/memory/index.hpp"

namespace tiksim {

/// One parameter of a search. A point holds the index of a value for each.
struct Dimension {
  Index size = 0;
  bool ordered = false;  ///< Neighbouring values behave alike, as sizes do.
};

using Point = Shape;

class Surrogate {
 public:
  struct Prediction {
    double mean = 0;
    double deviation = 0;
  };

  explicit Surrogate(std::vector<Dimension> dimensions);

  /// Also learns how much each dimension matters, starting from what it had learnt before.
  void fit(const std::vector<Point>& points, const std::vector<double>& costs);

  Prediction predict(const Point& point) const;

 private:
  double similarity(const Point& a, const Point& b) const;
  /// Solves in place with the Cholesky factor.
  void forward_substitute(std::vector<double>& values) const;
  /// Factors for the present weights, and gives their negative log likelihood.
  double factor();

  std::vector<Dimension> dimensions_;
  std::vector<double> weights_;
  std::vector<Point> points_;
  std::vector<double> centred_;  ///< The costs, less their mean.
  double mean_ = 0;
  double variance_ = 0;
  std::vector<std::vector<double>> cholesky_;  ///< The rows of the lower triangle.
  std::vector<double> whitened_;               ///< `centred_`, solved with `cholesky_`.
};

}  // namespace tiksim
