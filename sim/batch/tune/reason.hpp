#pragma once

#include <string>

#include "tiksim/report.hpp"

namespace tiksim {

/// What best accounts for the time that `loser` takes beyond `winner`. Both must have been timed.
std::string why_slower(const Report& loser, const Report& winner);

}  // namespace tiksim
