#include "tiksim/memory/index.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

namespace tiksim {

Index element_count(const Shape& shape) {
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  Index count = 1;
  for (const Index extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) return std::numeric_limits<Index>::max();
  }
  return count;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string with_commas(Index value) {
  std::string text = std::to_string(value);
  const Index sign = value < 0 ? 1 : 0;
  for (Index at = std::ssize(text) - 3; at > sign; at -= 3) text.insert(at, 1, ',');
  return text;
}

Shape unravel(Index flat, const Shape& shape) {
  Shape position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const Index extent = std::max<Index>(shape[axis], 1);
    position[axis] = axis == 0 ? flat : flat % extent;
    flat /= extent;
  }
  return position;
}

}  // namespace tiksim
