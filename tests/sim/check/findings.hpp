// Runs small kernels that are written in a test, and matches their findings.
#pragma once

#include <gmock/gmock.h>

#include <fstream>

#include "tiksim/report_format.hpp"
#include "tiksim/run.hpp"
#include "tiksim/tik.hpp"

namespace tiksim {

inline void PrintTo(const Finding& finding, std::ostream* out) { *out << '\n' << to_text(finding); }

namespace test {

using Findings = std::vector<Finding>;

inline Result run_on(std::string_view chip, const std::function<void(Tik&)>& kernel,
                     RunOptions options = {}) {
  options.chip = load_chip(chip);
  return run({"test", kernel}, options);
}

inline Findings findings_of(const std::function<void(Tik&)>& kernel,
                            std::string_view chip = "910b3") {
  return run_on(chip, kernel).report.findings;
}

/// For a kernel of one block that needs no GM.
inline Findings findings_of(Unit unit, const Tik::Body& block, std::string_view chip = "910b3") {
  return findings_of([&](Tik& tik) { tik.launch(unit, 1, block); }, chip);
}

inline std::string source_at(const Location& location) {
  std::ifstream file(location.file);
  std::string line;
  for (int number = 0; number < location.line; ++number) std::getline(file, line);
  return line;
}

/// The finding's message holds every one of `says`, and each of `at` is in one of its lines.
struct Is {
  using is_gtest_matcher = void;

  Kind kind;
  std::vector<std::string> says = {};
  std::vector<std::string> at = {};

  bool MatchAndExplain(const Finding& finding, std::ostream* /*why*/) const {
    std::string lines;
    for (const Location& location : finding.locations) lines += source_at(location) + '\n';
    const auto holds = [](const std::string& text, const std::vector<std::string>& parts) {
      return std::ranges::all_of(parts,
                                 [&](const auto& part) { return text.find(part) != text.npos; });
    };
    return finding.kind == kind && holds(finding.message, says) && holds(lines, at);
  }
  void DescribeTo(std::ostream* out) const {
    *out << name_of(kind) << " that says " << testing::PrintToString(says) << " at "
         << testing::PrintToString(at);
  }
  void DescribeNegationTo(std::ostream* out) const { DescribeTo(&(*out << "no ")); }
};

/// Orders `to` after all that `from` has been given so far.
inline void hand_over(Core& core, Pipe from, Pipe to, Index id = 0) {
  core.set_flag(from, to, id);
  core.wait_flag(from, to, id);
}

/// Generates 0, 1, 2, ...
inline GmOptions counting() {
  return {.generate = [](Array& array, Random&) {
    for (Index i = 0; i < array.size(); ++i) array.set(i, static_cast<double>(i));
  }};
}

inline GmOptions all(double value) {
  return {.generate = [value](Array& array, Random&) {
    for (Index i = 0; i < array.size(); ++i) array.set(i, value);
  }};
}

}  // namespace test
}  // namespace tiksim
