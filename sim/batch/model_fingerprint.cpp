#include "batch/model_fingerprint.hpp"

#include <fmt/core.h>

#include "tiksim/chips.hpp"
#include "tiksim/files.hpp"

namespace tiksim {

std::string model_fingerprint(const Chip& chip) {
  std::string model = TIKSIM_TIMING_HASH;
  for (const ChipFigure& figure : figures_of(chip)) {
    model += fmt::format("\n{}={}", figure.key, figure.value);
  }
  return fingerprint(model);
}

}  // namespace tiksim
