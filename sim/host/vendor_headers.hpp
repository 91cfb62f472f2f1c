// The vendor spreads its declarations over many headers, and moves them between releases. tiksim
// keeps them in a few, and writes a stand-in for each other name that a source includes.
#pragma once

#include <string_view>

namespace tiksim {

/// The header of tiksim's that holds what `header` would. Empty if there is none.
std::string_view stand_in_for(std::string_view header);

/// Whether only the binding of a kernel to PyTorch needs the header.
bool is_of_a_framework(std::string_view header);

}  // namespace tiksim
