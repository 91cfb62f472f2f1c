#pragma once

#include <string>
#include <vector>

#include "tiksim/finding.hpp"

namespace tiksim::trace {

/// The text of a file that a call path names, with plain line ends. Empty if it is not at hand.
std::string source_of(const std::string& file);

/// The kernel's own line, and on through the helpers to the DSL call.
std::vector<SourceLine> frames_of(const Location& location);

}  // namespace tiksim::trace
