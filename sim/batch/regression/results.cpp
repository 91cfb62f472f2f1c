// Test results as text and as JUnit XML.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tiksim/regression.hpp"

namespace tiksim {
namespace {

using Status = TestResult::Status;

Index count_of(const std::vector<TestResult>& results, Status status) {
  return std::ranges::count(results, status, &TestResult::status);
}

std::string test_name(const TestResult& result, const std::string& scenario) {
  return result.chip.empty() ? scenario : fmt::format("{} on {}", scenario, result.chip);
}

}  // namespace

std::string to_text(const TestResult& result, Palette palette) {
  const std::array words{palette.good("ok     "), palette.warning("updated"),
                         palette.bad("FAILED "), palette.bad("INVALID"), palette.bad("FAULT  ")};
  return fmt::format("{} {}: {}\n{}", words[static_cast<std::size_t>(result.status)],
                     test_name(result, result.scenario), result.headline,
                     result.details.empty() ? "" : indented(result.details, "        "));
}

std::string summary_of(const std::vector<TestResult>& results) {
  std::vector<std::string> parts;
  for (const auto& [status, word] : {std::pair{Status::passed, "passed"},
                                     {Status::updated, "updated"},
                                     {Status::failed, "failed"},
                                     {Status::invalid, "invalid"},
                                     {Status::fault, "with an internal error"}}) {
    if (const Index count = count_of(results, status))
      parts.push_back(fmt::format("{} {}", count, word));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string to_junit(const std::vector<TestResult>& results) {
  std::string cases;
  double seconds = 0;
  for (const TestResult& result : results) {
    seconds += result.seconds;
    cases += fmt::format(R"(    <testcase classname="{}" name="{}" file="{}" time="{:.3f}">)",
                         escape_markup(result.scenario.parent_path().string()),
                         escape_markup(test_name(result, result.scenario.stem())),
                         escape_markup(result.scenario.string()), result.seconds);
    if (result.status >= Status::failed) {
      cases += fmt::format(R"(<{0} message="{1}">{2}</{0}>)",
                           result.status == Status::failed ? "failure" : "error",
                           escape_markup(result.headline), escape_markup(result.details));
    }
    cases += "</testcase>\n";
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="tiksim" tests="{}" failures="{}" errors="{}" time="{:.3f}">
{}  </testsuite>
</testsuites>
)",
                     results.size(), count_of(results, Status::failed),
                     count_of(results, Status::invalid) + count_of(results, Status::fault), seconds,
                     cases);
}

}  // namespace tiksim
