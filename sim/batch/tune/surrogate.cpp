#include "batch/tune/surrogate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tiksim {
namespace {

constexpr double kInitialWeight = 0.3;
/// Times are exact, but tails and waves make them jump in ways that no smooth model follows.
constexpr double kRoughness = 0.003;

double dot(const std::vector<double>& a, const std::vector<double>& b, std::size_t count) {
  return std::inner_product(a.data(), a.data() + count, b.data(), 0.0);
}

}  // namespace

Surrogate::Surrogate(std::vector<Dimension> dimensions)
    : dimensions_(std::move(dimensions)), weights_(dimensions_.size(), kInitialWeight) {}

double Surrogate::similarity(const Point& a, const Point& b) const {
  double distance = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i]) continue;
    const auto [size, ordered] = dimensions_[i];
    distance +=
        weights_[i] *
        (ordered ? static_cast<double>(std::abs(a[i] - b[i])) / static_cast<double>(size - 1) : 1);
  }
  return std::exp(-distance);
}

void Surrogate::forward_substitute(std::vector<double>& values) const {
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = (values[i] - dot(cholesky_[i], values, i)) / cholesky_[i][i];
  }
}

double Surrogate::factor() {
  cholesky_.clear();
  double log_determinant = 0;
  for (std::size_t i = 0; i < points_.size(); ++i) {
    std::vector<double> row(i);
    for (std::size_t j = 0; j < i; ++j) row[j] = similarity(points_[i], points_[j]);
    forward_substitute(row);
    const double rest = std::max(1 + kRoughness - dot(row, row, i), kRoughness);
    row.push_back(std::sqrt(rest));
    cholesky_.push_back(std::move(row));
    log_determinant += std::log(rest);
  }
  whitened_ = centred_;
  forward_substitute(whitened_);
  const auto count = static_cast<double>(points_.size());
  variance_ = dot(whitened_, whitened_, points_.size()) / count + 1e-12;

  // A prior keeps a few points from declaring a dimension irrelevant.
  double prior = 0;
  for (const double weight : weights_) prior += std::pow(std::log(weight / kInitialWeight), 2) / 2;
  return (count * std::log(variance_) + log_determinant + prior) / 2;
}

void Surrogate::fit(const std::vector<Point>& points, const std::vector<double>& costs) {
  points_ = points;
  mean_ = std::accumulate(costs.begin(), costs.end(), 0.0) / static_cast<double>(costs.size());
  centred_ = costs;
  for (double& cost : centred_) cost -= mean_;

  double best = factor();
  for (double& weight : weights_) {
    for (const double step : {2.0, 0.5}) {
      weight *= step;
      if (const double fit = factor(); fit < best) {
        best = fit;
        break;
      }
      weight /= step;
    }
  }
  factor();
}

Surrogate::Prediction Surrogate::predict(const Point& point) const {
  std::vector<double> likeness(points_.size());
  for (std::size_t i = 0; i < points_.size(); ++i) likeness[i] = similarity(point, points_[i]);
  forward_substitute(likeness);
  const double unexplained = std::max(1 - dot(likeness, likeness, likeness.size()), 0.0);
  return {mean_ + dot(likeness, whitened_, likeness.size()), std::sqrt(variance_ * unexplained)};
}

}  // namespace tiksim
