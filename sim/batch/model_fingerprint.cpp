#include "batch/model_fingerprint.hpp"

#include <fmt/format.h>

#include "chip/figures.hpp"
#include "tiksim/files.hpp"

namespace tiksim {

std::string model_fingerprint(const Chip& chip) {
  std::string model = TIKSIM_TIMING_HASH;
  for (const ChipFigure& figure : figures_of(chip)) {
    model += fmt::format("\n{}={}", figure.key, figure.value);
  }
  model += fmt::format("\n{} {}", chip.split, chip.figures->transfer.flags_drain);
  for (const auto [from, to] : kPaths) model += name_of(chip.pipes[from][to].value_or(Pipe::ALL));
  return fingerprint(model);
}

}  // namespace tiksim
