#include "tiksim/version.hpp"

namespace tiksim {

std::string_view version() { return TIKSIM_VERSION; }

}  // namespace tiksim
