// Scenarios as regression tests: `tiksim test`.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tiksim/text.hpp"

namespace tiksim {

/// One scenario on one chip.
struct TestResult {
  /// From best to worst. `invalid`: it could not be run at all. `fault` is tiksim's own.
  enum class Status : std::uint8_t { passed, updated, failed, invalid, fault };

  std::filesystem::path scenario;
  std::string chip;
  Status status = Status::passed;
  std::string headline = {};  ///< The time taken, or what went wrong, in a few words.
  std::string details = {};   ///< Findings, mismatches, and each figure that moved.
  double seconds = 0;
};

struct TestSettings {
  /// Rewrites the baselines of those runs that pass every other check.
  bool update = false;
  int workers = 1;
  /// Called in the order of the scenarios, with the number of results that there will be.
  std::function<void(const TestResult&, Index total)> on_result = {};
};

/// Runs each file, and every scenario under each folder. Throws RequestError if a path holds none.
std::vector<TestResult> test_scenarios(const std::vector<std::filesystem::path>& paths,
                                       const TestSettings& settings = {});

std::string to_text(const TestResult& result, Palette palette = {});

/// "12 passed, 1 failed"
std::string summary_of(const std::vector<TestResult>& results);

std::string to_junit(const std::vector<TestResult>& results);

}  // namespace tiksim
