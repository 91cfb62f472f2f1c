// Runs a slow kernel and its mended twin, and holds the advice to the difference.
#pragma once

#include "sim/check/findings.hpp"

namespace tiksim::test {

using enum Pipe;
using Topic = Advice::Topic;
using testing::HasSubstr;
using testing::IsEmpty;

inline Report timed(const Kernel& kernel, RunOptions options = {}) {
  options.timing_only = true;
  Report report = run(kernel, options).report;
  EXPECT_THAT(report.findings, IsEmpty());
  return report;
}

inline Report timed(const std::function<void(Tik&)>& kernel) { return timed({"test", kernel}); }

/// Returns the advice that `slow` gets first.
inline Advice expect_mended(Topic topic, const Report& slow, const Report& mended) {
  SCOPED_TRACE(to_text(slow) + to_text(mended));
  EXPECT_EQ(std::ranges::count(mended.advice, topic, &Advice::topic), 0);
  if (slow.advice.empty()) {
    ADD_FAILURE() << "no advice";
    return {};
  }
  const Advice& first = slow.advice[0];
  EXPECT_EQ(name_of(first.topic), name_of(topic));
  EXPECT_TRUE(std::ranges::is_sorted(slow.advice, std::greater{}, &Advice::cycles));

  const Index saved = slow.timing->cycles - mended.timing->cycles;
  EXPECT_NEAR(first.cycles, saved, static_cast<double>(saved) / 6)
      << "the stated saving is not the real one";
  return first;
}

inline std::string first_line(const Advice& advice) {
  return advice.locations.empty() ? "" : source_at(advice.locations[0]);
}

}  // namespace tiksim::test
