#include "bcsr/reference.hpp"

#include <algorithm>
#include <cmath>

#include "tiksim/tiles/reference.hpp"

namespace tiksim::bcsr {
namespace {

/// Each operation is done in double and rounded, so that no compiler can fuse two.
double to_f32(double value) { return static_cast<float>(value); }

}  // namespace

Quantization quantization_of(const Array& x) {
  const auto [low, high] = std::ranges::minmax(x.as<float>());
  return choose_quantization(std::min(low, 0.0F), std::max(high, 0.0F));
}

std::vector<double> expected_x_q(const Array& x) {
  const auto [scale, zero_point] = quantization_of(x);
  std::vector<double> levels = x.to_doubles();
  for (double& level : levels) {
    level = std::nearbyint(to_f32(level * to_f32(1.0 / scale))) + zero_point;
    level = std::clamp(level, 0.0, 255.0);
  }
  return levels;
}

std::vector<double> expected_y(const Array& x, const Array& weight, const Array& zero_points,
                               const Array& weight_scales, const Array& bias) {
  constexpr Index kBand = 256;  // Rows of the weight that are held as doubles.
  const Index m = x.shape()[0];
  const Index k = x.shape()[1];
  const Index n = zero_points.size();
  const auto [scale, zero_point] = quantization_of(x);
  tiles::HostMatrix centred_x(m, k);
  centred_x.values = expected_x_q(x);
  for (double& level : centred_x.values) level -= zero_point;

  const auto w = weight.as<std::uint8_t>();
  const auto z = zero_points.as<std::uint8_t>();
  std::vector<double> y(static_cast<std::size_t>(m * n));
  for (Index first = 0; first < n; first += kBand) {
    tiles::HostMatrix band(std::min(kBand, n - first), k);
    for (Index j = 0; j < band.rows; ++j) {
      for (Index l = 0; l < k; ++l) band(j, l) = w[(first + j) * k + l] - z[first + j];
    }
    const tiles::HostMatrix sums = tiles::product(centred_x, band.t());
    for (Index j = 0; j < band.rows; ++j) {
      const double factor = to_f32(weight_scales.get(first + j) * scale);
      const double offset = bias.get(first + j);
      for (Index i = 0; i < m; ++i) {
        y[i * n + first + j] = to_f32(to_f32(to_f32(sums(i, j)) * factor) + offset);
      }
    }
  }
  return y;
}

}  // namespace tiksim::bcsr
