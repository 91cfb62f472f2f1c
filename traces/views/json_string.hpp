#pragma once

#include <string>
#include <string_view>

namespace tiksim::trace {

/// `text` in quotes, whatever bytes it holds. The result may also stand inside an HTML script.
std::string json_string(std::string_view text);

/// The same guarantee for a whole document.
std::string script_safe(std::string_view json);

}  // namespace tiksim::trace
