// Queues and tensors have no names at run time, so findings take them from the user's source.
#pragma once

#include <string>
#include <string_view>

namespace tiksim::ascendc {

/// For `InitBuffer` and `InitBufPool` the first argument, and otherwise the variable that the line
/// declares or assigns. Where there is none, a description of the line.
std::string variable_in(std::string_view source, unsigned line, std::string_view call);

std::string variable_in_file(const char* file, unsigned line, std::string_view call);

}  // namespace tiksim::ascendc
