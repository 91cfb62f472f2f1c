#include "values/functions.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace tiksim::values {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

/// 256 / sqrt(m), by floor(512 m) for m in [1/4, 1).
constexpr auto kRootTable = [] {
  std::array<int, 512> table{};
  int root = 512;
  for (int a = 511; a >= 128; --a) {
    const int middle = a < 256 ? 2 * a + 1 : 4 * (a / 2) + 2;
    while (middle * (root + 1) * (root + 1) < 1 << 28) ++root;
    table[a] = (root + 1) / 2;
  }
  return table;
}();

}  // namespace

/// x = 2^e m with m near 1, and ln m = 2 atanh((m - 1) / (m + 1)) as a series in f64.
float logarithm(float x) {
  if (x == 0) return -HUGE_VALF;
  if (!(x > 0)) return kNan;
  if (std::isinf(x)) return x;
  int exponent = 0;
  double m = std::frexp(x, &exponent);
  if (m < std::numbers::sqrt2 / 2) {
    m *= 2;
    --exponent;
  }
  const double s = (m - 1) / (m + 1);
  double series = 0;
  for (const double term :
       {1.0 / 15, 1.0 / 13, 1.0 / 11, 1.0 / 9, 1.0 / 7, 1.0 / 5, 1.0 / 3, 1.0}) {
    series = series * (s * s) + term;
  }
  return static_cast<float>(exponent * std::numbers::ln2 + 2 * s * series);
}

float reciprocal_estimate(float x) {
  if (x == 0 || !std::isfinite(x)) return 1 / x;
  int exponent = 0;
  const auto a = static_cast<int>(512 * std::frexp(std::abs(x), &exponent));
  const int quotient = ((1 << 19) / (2 * a + 1) + 1) / 2;
  return std::copysign(std::ldexp(static_cast<float>(quotient), -8 - exponent), x);
}

float reciprocal_root_estimate(float x) {
  if (!(x >= 0)) return kNan;
  if (x == 0 || std::isinf(x)) return 1 / x;
  int exponent = 0;
  float m = std::frexp(x, &exponent);
  if (exponent % 2 != 0) {
    m /= 2;
    ++exponent;
  }
  return std::ldexp(static_cast<float>(kRootTable[static_cast<int>(512 * m)]), -8 - exponent / 2);
}

}  // namespace tiksim::values
