#pragma once

#include <string>

namespace tiksim {

/// The first few errors of g++ on Ascend C, each on the user's line. What tiksim lacks is named as
/// such, and the lists of candidates are left out.
std::string digest_errors(const std::string& output);

}  // namespace tiksim
