#pragma once

#include <string_view>

namespace tiksim {

/// "1.2.3"
std::string_view version();

}  // namespace tiksim
