// GoogleTest matchers for the Result of `run`. A program that includes this links GTest::gmock.
#pragma once

#include <gmock/gmock.h>

#include <iomanip>

#include "tiksim/metrics.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/run.hpp"

namespace tiksim {

/// A failed expectation shows the report as `tiksim run` prints it.
// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name
inline void PrintTo(const Result& result, std::ostream* out) {
  *out << '\n' << to_text(result.report);
}

namespace matchers {

// NOLINTBEGIN: the macros' own code, and GoogleTest's style of names

MATCHER(Passes, negation ? "fails" : "has no error finding and no mismatch") {
  return arg.report.passed();
}

/// Unlike `Passes`, it fails where nothing was compared.
MATCHER(IsVerified, negation ? "is not verified" : "passes, and matches its reference") {
  if (!arg.report.verified) *result_listener << "nothing was compared";
  return arg.report.passed() && arg.report.verified == true;
}

/// Not even a warning.
MATCHER(HasNoFindings, "") { return arg.report.findings.empty(); }

/// `message` is a matcher of a string.
MATCHER_P2(HasFinding, kind, message,
           std::string(negation ? "has no " : "has a ") + std::string(name_of(kind)) +
               " finding whose message " + testing::DescribeMatcher<const std::string&>(message)) {
  for (const Finding& finding : arg.report.findings) {
    if (finding.kind == kind && testing::Value(finding.message, message)) return true;
  }
  return false;
}

inline auto HasFinding(Kind kind) { return HasFinding(kind, testing::_); }

/// `values` is a matcher of the output's elements in row-major order, as a std::vector<double>.
MATCHER_P2(HasOutput, name, values,
           "has an output " + std::string(name) + " that " +
               testing::DescribeMatcher<const std::vector<double>&>(values, negation)) {
  const auto found = arg.outputs.find(name);
  if (found != arg.outputs.end()) {
    return testing::ExplainMatchResult(values, found->second.to_doubles(), result_listener);
  }
  *result_listener << "the run gave no such output";
  return false;
}

/// `name` is a metric, such as "time_us" or "peak_bytes.ub". A run that was stopped has none.
MATCHER_P2(IsWithinBudget, name, limit,
           std::string(negation ? "exceeds" : "keeps to") + " a budget of " +
               testing::PrintToString(limit) + " for " + name) {
  const double value = metric(arg.report, name);
  if (!arg.report.timing) {
    *result_listener << "the run did not finish";
    return false;
  }
  *result_listener << name << " is " << std::setprecision(12) << value;
  return value <= static_cast<double>(limit);
}

inline auto TakesAtMostCycles(Index cycles) { return IsWithinBudget("cycles", cycles); }

// NOLINTEND

}  // namespace matchers
}  // namespace tiksim
