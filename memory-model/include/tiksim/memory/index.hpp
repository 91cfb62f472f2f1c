#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tiksim {

/// Sizes, offsets and instruction fields. 64 bits, so a value too wide for the hardware reaches
/// the check instead of wrapping on the way.
using Index = std::int64_t;
using Shape = std::vector<Index>;

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index unit) { return ceil_div(value, unit) * unit; }
constexpr Index round_down(Index value, Index unit) { return value / unit * unit; }

/// The product of the extents. Saturates instead of overflowing.
Index element_count(const Shape& shape);

/// "[2, 3]"
std::string to_string(const Shape& shape);

/// "1,048,576"
std::string with_commas(Index value);

/// The row-major position of flat element `flat`.
Shape unravel(Index flat, const Shape& shape);

}  // namespace tiksim
