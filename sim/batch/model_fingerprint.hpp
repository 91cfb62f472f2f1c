#pragma once

#include <string>

#include "tiksim/chip.hpp"

namespace tiksim {

/// Changes with any figure of the chip, and with the source of the timing model.
std::string model_fingerprint(const Chip& chip);

}  // namespace tiksim
