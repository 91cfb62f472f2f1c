// Conversions and functions over whole ranges of inputs, on every SIMD target.
#include <hwy/targets.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "sim/values/rig.hpp"
#include "values/elements.hpp"
#include "values/functions.hpp"
#include "values/simd.hpp"

namespace tiksim::test {
namespace {

using values::simd;

template <class T>
std::byte* bytes_of(std::vector<T>& elements) {
  return reinterpret_cast<std::byte*>(elements.data());
}

TEST(Targets, TheTestsReachTheFallbackAndAvx2) {
  if ((hwy::SupportedTargets() & HWY_AVX2) == 0) GTEST_SKIP() << "this CPU has no AVX2";
  int targets = 0;
  on_every_target([&] { ++targets; });
  EXPECT_GE(targets, 2);
}

class SixteenBitFloat : public testing::TestWithParam<DType> {
 protected:
  static Real value_of(std::uint16_t bits) {
    return decode(reinterpret_cast<const std::byte*>(&bits), GetParam());
  }
  static std::uint16_t infinity() { return GetParam() == DType::f16 ? 0x7C00 : 0x7F80; }

  /// Rounding is monotonic, so it is decided by the floats at, and next to, each value and each
  /// midpoint. Calls `visit(value, bits below, bits above, nearest even)` for the positive ones.
  template <class Visit>
  static void for_each_boundary(const Visit& visit) {
    for (std::uint16_t low = 0; low < infinity(); ++low) {
      const std::uint16_t high = low + 1;
      const Real gap =
          high < infinity() ? value_of(high) - value_of(low) : value_of(low) - value_of(low - 1);
      const auto exact = static_cast<float>(value_of(low));
      const auto middle = static_cast<float>(exact + gap / 2);
      visit(exact, low, low, low);
      visit(std::nextafter(exact, HUGE_VALF), low, high, low);
      visit(std::nextafter(middle, 0.0F), low, high, low);
      visit(middle, low, high, low % 2 == 0 ? low : high);
      visit(std::nextafter(middle, HUGE_VALF), low, high, high);
      visit(std::nextafter(static_cast<float>(exact + gap), 0.0F), low, high, high);
    }
  }
};

TEST_P(SixteenBitFloat, EveryValueWidensExactly) {
  std::vector<std::uint16_t> all(1 << 16);
  std::iota(all.begin(), all.end(), 0);
  on_every_target([&] {
    std::vector<float> wide(all.size());
    simd().widen(bytes_of(all), GetParam(), std::ssize(all), wide.data());
    for (const std::uint16_t bits : all) {
      const auto expected = static_cast<float>(value_of(bits));
      if (std::isnan(expected) && std::isnan(wide[bits])) continue;
      ASSERT_EQ(std::bit_cast<int>(wide[bits]), std::bit_cast<int>(expected)) << bits;
    }
  });
}

TEST_P(SixteenBitFloat, EveryBoundaryNarrowsToNearestEven) {
  const std::uint16_t quiet_nan = GetParam() == DType::f16 ? 0x7E00 : 0x7FC0;
  std::vector<float> wide{std::bit_cast<float>(0xFF800001), NAN, HUGE_VALF, -HUGE_VALF,
                          0x1.FFFFFEp127F};
  std::vector<std::uint16_t> expected{quiet_nan, quiet_nan, infinity(),
                                      static_cast<std::uint16_t>(infinity() | 0x8000), infinity()};
  for_each_boundary([&](float value, int, int, int nearest) {
    wide.insert(wide.end(), {value, -value});
    expected.push_back(nearest);
    expected.push_back(nearest | 0x8000);
  });
  std::vector<std::uint16_t> saturated = expected;
  for (std::uint16_t& bits : saturated) {
    if ((bits & 0x7FFF) == infinity()) --bits;
    if (bits == quiet_nan) bits = 0;
  }
  on_every_target([&] {
    std::vector<std::uint16_t> narrow(wide.size());
    values::narrow_floats(wide.data(), std::ssize(wide), GetParam(), bytes_of(narrow));
    EXPECT_TRUE(narrow == expected);
    simd().narrow(wide.data(), std::ssize(wide), GetParam(), true, bytes_of(narrow));
    EXPECT_TRUE(narrow == saturated);
  });
}

TEST_P(SixteenBitFloat, EveryBoundaryRoundsInEveryMode) {
  Index wrong = 0;
  for_each_boundary([&](float value, unsigned below, unsigned above, unsigned nearest) {
    const auto expect = [&](double input, Round mode, unsigned bits) {
      wrong += values::round_to_float(input, GetParam(), mode, false).bits != bits ? 1 : 0;
    };
    expect(value, Round::none, nearest);
    expect(value, Round::floor, below);
    expect(value, Round::ceil, above);
    expect(-value, Round::floor, above | 0x8000);
    expect(-value, Round::ceil, below | 0x8000);
    expect(-value, Round::to_zero, below | 0x8000);
    expect(value, Round::odd, below == above ? below : below | 1);
    const bool tie = 2.0L * value == value_of(below) + value_of(above);
    expect(value, Round::away_zero, tie ? above : nearest);
  });
  EXPECT_EQ(wrong, 0);
}

INSTANTIATE_TEST_SUITE_P(, SixteenBitFloat, testing::Values(DType::f16, DType::bf16),
                         [](const auto& test) { return std::string(name_of(test.param)); });

double ulps_from(float result, double exact) {
  if (result == static_cast<float>(exact)) return 0;
  return std::abs(result - exact) / std::ldexp(1, std::max(std::ilogb(exact), -126) - 23);
}

/// Floats of every exponent and both signs.
std::vector<float> spread_of_floats() {
  std::vector<float> spread{0, HUGE_VALF, -HUGE_VALF, 88.72283F, 88.72284F, -103.97F, -103.98F};
  for (std::uint32_t bits = 1; bits < 0x7F800000; bits += 16411) {
    spread.insert(spread.end(), {std::bit_cast<float>(bits), -std::bit_cast<float>(bits)});
  }
  return spread;
}

TEST(Functions, ExpIsWithinAnUlpAndTheSameOnEveryTarget) {
  const std::vector<float> inputs = spread_of_floats();
  std::vector<float> first;
  on_every_target([&] {
    std::vector<float> results(inputs.size());
    const float* x = inputs.data();
    simd().apply(values::Formula::exp, {x, x}, std::ssize(inputs), results.data());
    if (first.empty()) first = results;
    EXPECT_TRUE(results == first);
  });
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    ASSERT_LT(ulps_from(first[i], std::exp(double{inputs[i]})), 1) << inputs[i];
  }
}

TEST(Functions, LnIsWithinAnUlp) {
  for (const float x : spread_of_floats()) {
    if (x < 0) {
      ASSERT_TRUE(std::isnan(values::logarithm(x))) << x;
    } else {
      ASSERT_LT(ulps_from(values::logarithm(x), std::log(double{x})), 1) << x;
    }
  }
}

// The expected values are those printed in the TIK and Ascend C manuals.
TEST(Functions, EstimatesGiveTheManualsExamples) {
  EXPECT_EQ(values::reciprocal_estimate(1.2017815F), 0.83203125F);
  EXPECT_EQ(values::reciprocal_estimate(-1.3599057F), -0.734375F);
  EXPECT_NEAR(values::reciprocal_root_estimate(1), 0.998, 5e-4);
  EXPECT_NEAR(values::reciprocal_root_estimate(2), 0.705, 5e-4);
  EXPECT_NEAR(values::reciprocal_root_estimate(3), 0.576, 5e-4);
  EXPECT_NEAR(values::reciprocal_root_estimate(4), 0.499, 5e-4);
}

TEST(Functions, EstimatesHaveAboutEightBits) {
  double worst_reciprocal = 0;
  double worst_root = 0;
  for (const double x : spread_of_floats()) {
    if (x < 0x1p-120 || x > 0x1p120) continue;
    worst_reciprocal = std::max(worst_reciprocal, std::abs(values::reciprocal_estimate(x) * x - 1));
    worst_root =
        std::max(worst_root, std::abs(values::reciprocal_root_estimate(x) * std::sqrt(x) - 1));
  }
  EXPECT_NEAR(worst_reciprocal, 2.8e-3, 1e-4);
  EXPECT_NEAR(worst_root, 3.3e-3, 1e-4);
}

}  // namespace
}  // namespace tiksim::test
