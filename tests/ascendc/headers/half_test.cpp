// Includes every header that a kernel can, so that the compiler's warnings and the linter see them.
#include <gtest/gtest.h>

#include <random>

#include "tiksim/memory/element.hpp"
// These define macros with common names, so they come last.
#include "host/framework.h"
#include "host/helpers.h"
#include "host/operator.h"
#include "host/template_arguments.h"
#include "securec.h"
#include "tikicpulib.h"

namespace {

template <class Ours, class Reference>
void expect_same_as() {
  for (std::uint32_t bits = 0; bits < 0x10000; ++bits) {
    const auto wanted =
        static_cast<float>(std::bit_cast<Reference>(static_cast<std::uint16_t>(bits)));
    const float got = std::bit_cast<Ours>(static_cast<std::uint16_t>(bits));
    ASSERT_TRUE(got == wanted || (std::isnan(got) && std::isnan(wanted))) << bits;
  }
  std::mt19937 random(3);
  for (int round = 0; round < 200'000; ++round) {
    // Every other value has so few bits that it often lies halfway between two results.
    const auto value = std::bit_cast<float>(
        static_cast<std::uint32_t>(random() & (round % 2 == 0 ? ~0U : ~0xFFFU)));
    if (std::isnan(value)) continue;
    ASSERT_EQ(std::bit_cast<std::uint16_t>(Ours(value)),
              std::bit_cast<std::uint16_t>(Reference(value)))
        << value;
  }
}

TEST(AscendHalf, ConvertsAsTheSimulatorsOwnTypesDo) {
  expect_same_as<half, tiksim::half>();
  expect_same_as<bfloat16_t, tiksim::bfloat16>();
}

TEST(AscendHalf, TwoHalvesGiveAHalfAndAFloatGivesAFloat) {
  EXPECT_EQ(static_cast<float>(half(2048) + half(1)), 2048);
  EXPECT_EQ(half(2048) + 1.0F, 2049);
}

TEST(AscendHalf, IsAConstantAtCompileTime) {
  constexpr half kTie = 2049;  // Halfway between 2048 and 2050.
  EXPECT_EQ(static_cast<float>(kTie), 2048);
}

}  // namespace
