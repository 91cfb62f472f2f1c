// Reports as JSON and as text.
#pragma once

#include <string>
#include <string_view>

#include "tiksim/report.hpp"
#include "tiksim/text.hpp"

namespace tiksim {

inline constexpr Index kReportVersion = 1;

std::string to_json(const Report& report);
std::string to_json(const KernelDescription& kernel);

/// The inverse of `to_json`, but that parameters keep only their names and values. Throws
/// RequestError.
Report parse_report(std::string_view json);

/// One screen, verdict first.
std::string to_text(const Report& report, Palette palette = {});

/// The message, then each place as file:line with its source line and its call path.
std::string to_text(const Finding& finding, Palette palette = {});

/// file:line with its label, its source line and its call path.
std::string to_text(const Location& location, Palette palette = {});

/// "k.cpp:17", with a file under the working folder named from there.
std::string place_of(const std::string& file, int line);

/// How many elements differ, and where.
std::string to_text(const Comparison& comparison);

/// "race at k.cpp:17: ...", on one line.
std::string summary_of(const Finding& finding);

/// The first error finding or mismatch, on one line. Empty for a run that passed.
std::string failure_of(const Report& report);

/// What `--json` prints in place of a result, where the command ends with this status.
std::string error_json(std::string_view message, int status);

}  // namespace tiksim
