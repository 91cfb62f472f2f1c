// A short, seeded run of every fuzz target. tools/fuzz gives them to libFuzzer.
#include <gtest/gtest.h>

#include <set>

#include "fuzz/targets.hpp"
#include "tiksim/dsl/random.hpp"
#include "tiksim/error.hpp"

namespace tiksim::fuzz {
namespace {

std::string mutated(std::string text, Random& random) {
  const auto place = [&] {
    return static_cast<std::size_t>(random.integer(0, std::ssize(text) - 1));
  };
  const std::size_t at = place();
  switch (random.integer(0, 3)) {
    case 0:
      return text.substr(0, at);
    case 1:
      return text.insert(at, "99999999999999999999");
    case 2:
      return text.insert(at, text.substr(place(), 8));
    default:
      text[at] = static_cast<char>(random.bits());
      return text;
  }
}

TEST(Fuzz, EveryTargetTakesItsSampleAndTakesOrRefusesItsMutants) {
  for (const Target& target : targets()) {
    SCOPED_TRACE(target.name);
    ASSERT_NO_THROW(target.take(target.sample));
    Random random(1);
    for (int trial = 0; trial < 40; ++trial) {
      const std::string input = mutated(target.sample, random);
      try {
        target.take(input);
      } catch (const RequestError& refusal) {
        EXPECT_STRNE(refusal.what(), "");
      } catch (const std::exception& fault) {
        ADD_FAILURE() << fault.what() << "\non " << testing::PrintToString(input);
      }
    }
  }
}

TEST(Fuzz, RandomProgramsReachMostInstructionsAndGiveOnlyFindings) {
  std::set<Op> reached;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Random random(seed);
    std::string bytes(1200, 0);
    for (char& byte : bytes) byte = static_cast<char>(random.bits());
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    for (const auto& [op, count] : run_program(bytes).instructions) reached.insert(op);
  }
  EXPECT_GE(reached.size(), kOps.size() * 3 / 4);
}

}  // namespace
}  // namespace tiksim::fuzz
