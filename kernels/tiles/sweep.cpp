#include "tiksim/tiles/sweep.hpp"

#include <fmt/format.h>

namespace tiksim::tiles {

void declare_stride(Tik& tik, Sweep& down, Sweep& across, Index most) {
  const auto stride = tik.list_param("stride", {1}, "one for both, or: down, across", {1, most});
  if (stride.empty() || stride.size() > 2)
    tik.refuse("stride takes one value, or two: down, across");
  down.stride = stride.front();
  across.stride = stride.back();
}

void declare_padding(Tik& tik, Sweep& down, Sweep& across, Index most, const std::string& meaning) {
  auto padding = tik.list_param(
      "padding", {down.filter / 2, down.filter / 2, across.filter / 2, across.filter / 2},
      meaning + ", or: top, bottom, left, right", {0, most});
  if (padding.size() == 1) padding.assign(4, Index{padding.front()});
  if (padding.size() != 4) tik.refuse("padding takes one value, or four: top, bottom, left, right");
  down.before = padding[0];
  down.after = padding[1];
  across.before = padding[2];
  across.after = padding[3];

  if (down.filter > down.padded_size() || across.filter > across.padded_size()) {
    tik.refuse(
        fmt::format("the filter is {} x {}, but the padded image only {} x {}. Raise padding",
                    down.filter, across.filter, down.padded_size(), across.padded_size()));
  }
}

}  // namespace tiksim::tiles
