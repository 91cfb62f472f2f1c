#include "tiksim/tiles/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tiksim::tiles {

void require_type(const Tik& tik, DType type) {
  if (tik.chip().has(type)) return;
  tik.refuse(fmt::format("{} has no {}. Use f16 or f32", tik.chip().name, name_of(type)));
}

void require_room(const Tik& tik, Buffer buffer, Index bytes, std::string_view what,
                  std::string_view mend) {
  if (bytes <= tik.chip().limit(buffer)) return;
  const Index available = tik.chip().usable(buffer);
  tik.refuse(fmt::format("{} B of {} are needed for {}, but {} has {} B. {}", with_commas(bytes),
                         name_of(buffer), what, tik.chip().name, with_commas(available), mend));
}

void require_steps(const Tik& tik, const Shape& factors, std::string_view mend, Index most) {
  // A block may use a fifth of the limit, and no step has a thousand instructions.
  constexpr Index kInstructionsForAStep = 5000;
  const Index steps = element_count(factors);
  if (steps <= most) return tik.allow_instructions(steps * kInstructionsForAStep);
  tik.refuse(fmt::format("this takes {} tile steps, and the limit is {}. {}", with_commas(steps),
                         with_commas(most), mend));
}

std::optional<std::string> first_non_finite(Tik& tik, const Gm<>& tensor) {
  const std::span<const float> values = tik.values(tensor).as<float>();
  const auto found = std::ranges::find_if_not(values, [](float v) { return std::isfinite(v); });
  if (found == values.end()) return std::nullopt;
  return fmt::format("{}{} is {}", tensor.name(),
                     to_string(unravel(found - values.begin(), tensor.shape())), *found);
}

}  // namespace tiksim::tiles
