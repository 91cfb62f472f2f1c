#pragma once

#include "tiksim/sweep.hpp"

namespace tiksim {

/// An SVG picture of the `timed` points, fastest first, against one axis. It has a labelled line
/// for each value of a second axis, through the fastest points with that value.
std::string plot(const SweepTable& table, const std::vector<const SweepRow*>& timed,
                 std::size_t axis);

}  // namespace tiksim
