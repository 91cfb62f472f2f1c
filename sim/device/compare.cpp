#include "device/compare.hpp"

#include <algorithm>
#include <cmath>

namespace tiksim {
namespace {

constexpr std::size_t kDifferencesKept = 5;

}  // namespace

Tolerance default_tolerance(DType type) {
  if (!is_float(type)) return {};
  const double step = type == DType::f16 ? 1e-3 : type == DType::bf16 ? 8e-3 : 1e-5;
  return {.relative = step, .of_largest = step};
}

Comparison compare(const std::string& tensor, const Array& got, std::span<const double> expected,
                   Tolerance tolerance, std::string against) {
  Comparison result;
  result.tensor = tensor;
  result.against = std::move(against);
  result.elements = got.size();
  result.tolerance = tolerance;

  double largest = 0;
  for (const double value : expected) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  const double floor = tolerance.absolute + tolerance.of_largest * largest;

  const std::vector<double> values = got.to_doubles();
  for (std::size_t flat = 0; flat < values.size(); ++flat) {
    const double value = values[flat];
    const double wanted = expected[flat];
    if (value == wanted || (std::isnan(value) && std::isnan(wanted))) continue;
    if (const double error = std::abs(value - wanted); std::isfinite(error)) {
      result.max_error = std::max(result.max_error, error);
      if (error <= floor + tolerance.relative * std::abs(wanted)) continue;
    }

    const Shape index = unravel(static_cast<Index>(flat), got.shape());
    if (result.mismatches++ == 0) result.lowest = result.highest = index;
    if (result.first.size() < kDifferencesKept) result.first.push_back({index, value, wanted});
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      result.lowest[axis] = std::min(result.lowest[axis], index[axis]);
      result.highest[axis] = std::max(result.highest[axis], index[axis]);
    }
  }
  return result;
}

bool Report::passed() const {
  const auto is_error = [](const Finding& finding) {
    return finding.severity() == Severity::error;
  };
  return verified.value_or(true) && program_status.value_or(0) == 0 &&
         std::ranges::none_of(findings, is_error);
}

}  // namespace tiksim
