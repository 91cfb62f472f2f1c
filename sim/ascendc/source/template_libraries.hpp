// Calls that a template library makes are shown under the user's line that called the library.
#pragma once

#include "ascendc/source/rewriter.hpp"

namespace tiksim::ascendc {

/// Each folder ends in a slash.
bool lies_under(std::string_view file, const std::vector<std::string>& folders);

/// Starts each device function of the files under these folders with an `InTemplateLibrary`.
void mark_library_functions(Rewriter& source, const std::vector<std::string>& folders);

}  // namespace tiksim::ascendc
