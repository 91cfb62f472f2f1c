// What each format means, for the reference. It shares no code with the quantizers: they compute a
// code in f32, and this lays out the values that the format can hold and takes the nearest.
#pragma once

#include <span>
#include <vector>

#include "quant/format.hpp"

namespace tiksim::quant {

/// `values`, of rank 2 or more, as the format holds them. A stochastic one takes a draw for each.
std::vector<double> held_as(const Format& format, const Shape& shape, std::vector<double> values,
                            std::span<const double> draws = {});

}  // namespace tiksim::quant
