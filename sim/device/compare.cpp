#include "device/compare.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tiksim {
namespace {

constexpr std::size_t kDifferencesKept = 5;

constexpr std::size_t kNearby = 256;
constexpr Index kElementsInAPart = Index{1} << 24;

Tolerance default_tolerance(DType type) {
  if (!is_float(type)) return {.nearby_limit = 0};
  const double step = type == DType::f16 ? 1e-3 : type == DType::bf16 ? 1.6e-2 : 1e-5;
  return {.absolute = 1e-5,
          .relative = step,
          .of_nearby = 3 * step,
          .nearby_limit = std::max(step, 1e-3)};
}

/// Of the run of elements that holds `flat`.
double nearby_size(std::span<const double> expected, std::size_t flat) {
  const std::size_t first = flat - flat % kNearby;
  std::vector<double> sizes;
  for (const double value : expected.subspan(first, std::min(kNearby, expected.size() - first))) {
    sizes.push_back(std::isfinite(value) ? std::abs(value) : 0);
  }
  const auto percentile = sizes.begin() + (std::ssize(sizes) - 1) * 9 / 10;
  std::ranges::nth_element(sizes, percentile);
  return *percentile;
}

/// `expected` starts at element `first`. `largest` is of all expected values.
void compare_part(const Array& got, Index first, std::span<const double> expected, double largest,
                  Comparison& result) {
  const Tolerance& tolerance = *result.tolerance;
  const double floor = tolerance.absolute + tolerance.of_largest * largest;
  const std::vector<double> values = got.to_doubles(first, std::ssize(expected));
  std::optional<double> nearby;  // Found only where it is needed, since it takes a sort.
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i % kNearby == 0) nearby.reset();
    const double value = values[i];
    const double wanted = expected[i];
    if (value == wanted || (std::isnan(value) && std::isnan(wanted))) continue;
    if (const double error = std::abs(value - wanted); std::isfinite(error)) {
      result.max_error = std::max(result.max_error, error);
      const double excess = error - (floor + tolerance.relative * std::abs(wanted));
      if (excess <= 0) continue;
      if (!nearby) nearby = tolerance.of_nearby > 0 ? nearby_size(expected, i) : 0;
      if (excess <= std::min(tolerance.of_nearby * *nearby, tolerance.nearby_limit)) continue;
    } else {
      ++result.non_finite;
    }

    const Shape index = unravel(first + static_cast<Index>(i), got.shape());
    if (result.mismatches++ == 0) result.lowest = result.highest = index;
    if (result.first.size() < kDifferencesKept) result.first.push_back({index, value, wanted});
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      result.lowest[axis] = std::min(result.lowest[axis], index[axis]);
      result.highest[axis] = std::max(result.highest[axis], index[axis]);
    }
  }
}

}  // namespace

Tolerance file_tolerance(DType type, const Tolerance& declared) {
  const Tolerance usual = default_tolerance(type);
  return {std::max(usual.absolute, declared.absolute), std::max(usual.relative, declared.relative),
          declared.of_largest, std::max(usual.of_nearby, declared.of_nearby),
          std::max(usual.nearby_limit, declared.of_nearby > 0 ? declared.nearby_limit : 0)};
}

Comparison compare(const std::string& tensor, const Array& got, const ExpectedParts& expected,
                   Tolerance tolerance, std::string against) {
  Comparison result;
  result.tensor = tensor;
  result.against = std::move(against);
  result.elements = got.size();
  result.tolerance = tolerance;

  const Index step = round_up(kElementsInAPart, expected.unit);
  // The largest value takes a pass of its own. The part that was made last is kept, so the usual
  // output of a single part has its reference computed once.
  std::vector<double> part;
  std::optional<Index> part_start;
  const auto part_at = [&](Index first) -> const std::vector<double>& {
    if (std::exchange(part_start, first) != first) {
      part = std::vector<double>();  // Two parts are never in memory together.
      part = expected.part(first, std::min(step, got.size() - first));
    }
    return part;
  };
  double largest = 0;
  for (Index first = 0; tolerance.of_largest != 0 && first < got.size(); first += step) {
    for (const double value : part_at(first)) {
      if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
    }
  }
  for (Index first = 0; first < got.size(); first += step)
    compare_part(got, first, part_at(first), largest, result);
  return result;
}

Comparison compare(const std::string& tensor, const Array& got, std::span<const double> expected,
                   Tolerance tolerance, std::string against) {
  const auto part = [&](Index first, Index count) {
    return std::vector(expected.begin() + first, expected.begin() + first + count);
  };
  return compare(tensor, got, ExpectedParts{part}, tolerance, std::move(against));
}

bool Report::passed() const {
  const auto is_error = [](const Finding& finding) {
    return finding.severity() == Severity::error;
  };
  return verified.value_or(true) && program_status.value_or(0) == 0 &&
         std::ranges::none_of(findings, is_error);
}

}  // namespace tiksim
