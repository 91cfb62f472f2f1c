#include "quant/quantize.hpp"

#include <gmock/gmock.h>

namespace tiksim::quant {
namespace {

using enum Family;
using Values = std::vector<float>;

Values quantized(const Format& format, Values values, Shape shape = {}, const Values& draws = {}) {
  if (shape.empty()) shape = {1, std::ssize(values)};
  quantize(format, shape, values, draws);
  return values;
}

Format e4m3(Family family) {
  return {.family = family, .width = 8, .exponent_width = 4, .exponent_bias = 7};
}

TEST(Quantize, RoundsIntegersToEvenOrDownAndClips) {
  const Values values{0.25, 0.75, -0.3, 9, -9};
  EXPECT_EQ(quantized({integer, 4, 1}, values), (Values{0, 1, -0.5, 3.5, -4}));
  EXPECT_EQ(quantized({integer, 4, 1, true}, values), (Values{0, 0.5, -0.5, 3.5, -4}));
  EXPECT_EQ(quantized({integer, 4, -1}, {3, 5, 100}), (Values{4, 4, 14}));
}

TEST(Quantize, TakesBinaryAndTernaryStatisticsForEachGroup) {
  const Values values{1, -3, 0, 4, 10, 10, -20, 0};
  EXPECT_EQ(quantized({binary}, values), (Values{1, -1, 1, 1, 1, 1, -1, 1}));
  EXPECT_EQ(quantized({.family = binary, .scaled = true}, values, {2, 2, 2}),
            (Values{2, 0, 0, 2, 10, 10, 0, 0}));
  EXPECT_EQ(quantized({.family = ternary, .scaled = true}, values, {2, 1, 2, 2}),
            (Values{0, -3.5, 0, 3.5, 40.0F / 3, 40.0F / 3, -40.0F / 3, 0}));
  EXPECT_EQ(quantized({ternary}, values, {2, 4}), (Values{0, 0, 0, 0, 1, 1, -1, 0}));
  EXPECT_EQ(quantized({.family = ternary, .scaled = true}, {0, 0}), (Values{0, 0}));
}

TEST(Quantize, ComparesStochasticBinaryWithItsDraws) {
  EXPECT_EQ(quantized({.family = binary, .stochastic = true}, {0.5, 0.5, -2, 2}, {2, 1, 2},
                      {0.75, 0.8, 0.1, 0.99}),
            (Values{1, -1, -1, 1}));
  EXPECT_EQ(quantized({.family = binary, .stochastic = true, .scaled = true}, {0, -2}),
            (Values{0.25, 0}));
}

TEST(Quantize, NeverCarriesAMantissaIntoTheExponent) {
  EXPECT_EQ(quantized(e4m3(minifloat_denorm), {1, 1.125, -1.375, 10000, 0x1p-8}),
            (Values{0.875, 1, -1.5, 224, 0x1p-8}));
  EXPECT_EQ(quantized(e4m3(minifloat_ieee), {1.99, 1.0625, -1.1875, 10000, 0x1p-10, 0x1.8p-9}),
            (Values{1.875, 1, -1.25, 480, 0, 0x1p-8}));
}

TEST(Quantize, TakesTheLogarithmAndNotTheExponentField) {
  // One ulp below 128 the logarithm rounds to 7.
  EXPECT_EQ(quantized(e4m3(minifloat_ieee), {0x1.fffffep6}), Values{128});
}

TEST(Quantize, LetsTinyValuesThrough) {
  EXPECT_EQ(quantized(e4m3(minifloat_ieee), {-1e-8, 2e-8}), (Values{-1e-8, 0}));
}

TEST(Quantize, HasNoZeroInTheLogFormat) {
  const Format format{.family = Family::log, .width = 4, .exponent_width = 3, .exponent_bias = 3};
  EXPECT_EQ(quantized(format, {0, -0.001, -0.02, 1.41, 100, -0.125F * 0.1F}),
            (Values{0.125, 0.125, -0.125, 2, 16, 0}));
}

TEST(Quantize, SharesAFieldInEachBlock) {
  const auto in_blocks = [](Family family, int width, int exponent_width) {
    return Format{.family = family,
                  .width = width,
                  .exponent_width = exponent_width,
                  .exponent_bias = 127,
                  .exponent_bias_width = 4,
                  .block_size = {1, 4}};
  };
  EXPECT_EQ(quantized(in_blocks(block_fp, 8, 8), {1, 0.5, -0.3, 2.5 / 128, 300}),
            (Values{127.0 / 128, 0.5, -38.0 / 128, 3.0 / 128, 300}));
  EXPECT_EQ(quantized(in_blocks(block_minifloat, 5, 2), {12, 3, 0.3, 0.05}),
            (Values{1.75, 1.75, 0.3125, 0.0625}));
  // The block of zeros borrows the other's peak.
  EXPECT_EQ(quantized(in_blocks(block_log, 4, 3), {3, 0.7, 0, -0.001, 0}),
            (Values{4, 0.5, 0x1p-5, 0x1p-5, 0x1p-5}));
}

TEST(Quantize, ReadsALoneBlockSizeAsColumnsOfAllRows) {
  const Format format{
      .family = block_fp, .width = 3, .exponent_width = 4, .exponent_bias = 7, .block_size = {1}};
  EXPECT_EQ(quantized(format, {6, 0.3, 0.3, 0.2, 0.3, 0.3, 0.3, 0.3}, {2, 2, 2}),
            (Values{6, 0.25, 0, 0.25, 0.25, 0.25, 0.25, 0.25}));
}

}  // namespace
}  // namespace tiksim::quant
