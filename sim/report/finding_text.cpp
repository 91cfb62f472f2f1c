#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "tiksim/report_format.hpp"

namespace tiksim {
namespace {

constexpr std::size_t kMaxSourceWidth = 120;

/// Empty where the file is not at hand.
std::string source_line(const std::string& file, int line) {
  std::error_code ignored;
  if (line < 1 || !std::filesystem::is_regular_file(file, ignored)) return {};
  std::ifstream in(file);
  std::string text;
  for (int number = 0; number < line; ++number) {
    if (!std::getline(in, text)) return {};
  }
  text.erase(text.find_last_not_of(" \t\r") + 1);
  return text.erase(0, text.find_first_not_of(" \t")).substr(0, kMaxSourceWidth);
}

std::string context_of(const Location& location) {
  std::vector<std::string> parts;
  if (location.pipe) parts.emplace_back(name_of(*location.pipe));
  if (location.core) parts.push_back(to_string(*location.core));
  if (location.block) parts.push_back(fmt::format("block {}", *location.block));
  if (location.execution) parts.push_back(fmt::format("execution {}", *location.execution));
  return parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", "));
}

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

std::string tolerance_text(const Tolerance& tolerance) {
  std::string text =
      fmt::format(" (rtol {:.3g}, atol {:.3g}", tolerance.relative, tolerance.absolute);
  if (tolerance.of_largest > 0)
    text += fmt::format(" + {:.3g} of the largest", tolerance.of_largest);
  if (tolerance.of_nearby == 0) return text + ')';
  text += fmt::format(" + {:.3g} of nearby values", tolerance.of_nearby);
  return text + (std::isinf(tolerance.nearby_limit)
                     ? ")"
                     : fmt::format(", up to {:.3g})", tolerance.nearby_limit));
}

}  // namespace

std::string place_of(const std::string& file, int line) {
  std::error_code ignored;
  const std::string here = (std::filesystem::current_path(ignored) / "").string();
  return fmt::format("{}:{}", file.starts_with(here) ? file.substr(here.size()) : file, line);
}

std::string to_text(const Location& location, Palette palette) {
  std::string text = fmt::format(
      "{}{}{}{}\n", palette.strong(place_of(location.file, location.line)),
      location.label.empty() ? "" : ": ", location.label, palette.faint(context_of(location)));
  if (const std::string source = source_line(location.file, location.line); !source.empty()) {
    text += fmt::format("{} {}\n", palette.faint(fmt::format("{:>5} |", location.line)), source);
  }
  for (const SourceLine& call : location.calls) {
    text += palette.faint("        through " + place_of(call.file, call.line)) + '\n';
  }
  return text;
}

std::string to_text(const Finding& finding, Palette palette) {
  const std::string title =
      fmt::format("{} [{}]:", name_of(finding.severity()), name_of(finding.kind));
  const std::string headline = first_line(finding.message);
  std::string text = fmt::format(
      "{} {}{}\n",
      finding.severity() == Severity::error ? palette.bad(title) : palette.warning(title), headline,
      finding.count > 1 ? fmt::format(" ({} times)", with_commas(finding.count)) : "");
  if (finding.message.size() > headline.size() + 1) {
    text += indented(finding.message.substr(headline.size() + 1), "  ");
  }
  for (const Location& location : finding.locations) {
    text += indented(to_text(location, palette), "  ");
  }
  return text;
}

std::string to_text(const Comparison& comparison) {
  const std::string allowed = comparison.tolerance ? tolerance_text(*comparison.tolerance) : "";
  if (comparison.mismatches == 0) {
    return fmt::format("{}: all {} match {}; the largest error is {:.3g}{}\n", comparison.tensor,
                       counted(comparison.elements, "element"), comparison.against,
                       comparison.max_error, allowed);
  }
  TableRows rows;
  for (const Comparison::Difference& difference : comparison.first) {
    rows.push_back({comparison.tensor + to_string(difference.index), "is",
                    fmt::format("{:.8g},", difference.got), "expected",
                    fmt::format("{:.8g}", difference.expected)});
  }
  std::vector<std::string> sizes;
  if (comparison.non_finite > 0)
    sizes.push_back(fmt::format("{} by a NaN or an infinity", with_commas(comparison.non_finite)));
  if (comparison.non_finite < comparison.mismatches) {
    sizes.push_back(fmt::format("the largest {}error is {:.3g}",
                                comparison.non_finite > 0 ? "other " : "", comparison.max_error));
  }
  return fmt::format("{}: {} of {} differ from {}, from {} to {}; {}{}\n{}", comparison.tensor,
                     with_commas(comparison.mismatches), counted(comparison.elements, "element"),
                     comparison.against, to_string(comparison.lowest),
                     to_string(comparison.highest), fmt::join(sizes, ", and "), allowed,
                     table(rows, "llrlr"));
}

std::string summary_of(const Finding& finding) {
  const auto& places = finding.locations;
  return fmt::format("{}{}: {}", name_of(finding.kind),
                     places.empty() ? "" : " at " + place_of(places[0].file, places[0].line),
                     first_line(finding.message));
}

std::string failure_of(const Report& report) {
  for (const Finding& finding : report.findings) {
    if (finding.severity() == Severity::error) return summary_of(finding);
  }
  for (const Comparison& comparison : report.comparisons) {
    if (comparison.mismatches > 0) return "mismatch in " + first_line(to_text(comparison));
  }
  if (report.program_status.value_or(0) != 0)
    return fmt::format("main returned {}", *report.program_status);
  return {};
}

}  // namespace tiksim
