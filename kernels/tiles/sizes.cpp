#include "tiksim/tiles/sizes.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tiksim::tiles {

std::optional<Index> size_in_files(const Tik& tik, const std::vector<SizeIn>& places) {
  for (const auto& [input, axis, times, over] : places) {
    const std::optional<TensorForm> form = tik.given(input);
    if (!form) continue;
    const Index at = std::ssize(form->shape) + axis;
    return (at < 0 ? 1 : form->shape[at]) * times / std::max<Index>(over, 1);
  }
  return std::nullopt;
}

Index size_param(Tik& tik, std::string_view name, Index fallback, std::string_view help,
                 Range range, const std::vector<SizeIn>& places) {
  const std::optional<Index> found = size_in_files(tik, places);
  const Index size = tik.param(name, found.value_or(fallback), help, range);
  // Only what -p gives is checked against the range.
  const Index unit = std::max<Index>(range.multiple_of, 1);
  if (found && (size < range.min || size > range.max || size % unit != 0)) {
    const auto file = std::ranges::find_if(
        places, [&](const SizeIn& place) { return tik.given(place.input).has_value(); });
    tik.refuse(fmt::format("{} has shape {}, so {} is {}, but it must be {}from {} to {}",
                           file->input, to_string(tik.given(file->input).value().shape), name, size,
                           unit > 1 ? fmt::format("a multiple of {} ", unit) : "", range.min,
                           range.max));
  }
  return size;
}

DType type_param(Tik& tik, std::string_view name, DType fallback, std::string_view help,
                 const std::vector<DType>& choices, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    const std::optional<TensorForm> form = tik.given(input);
    if (!form) continue;
    const DType type = form->dtype == DType::u16 ? DType::bf16 : form->dtype;
    if (std::ranges::count(choices, type) > 0) return tik.param(name, type, help, choices);
  }
  return tik.param(name, fallback, help, choices);
}

}  // namespace tiksim::tiles
