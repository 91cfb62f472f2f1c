#include "tiksim/dsl/view.hpp"

#include <algorithm>

namespace tiksim::detail {
namespace {

/// Far outside any tensor, and yet far from overflowing when strides are added.
constexpr Index kFarAway = Index{1} << 52;

}  // namespace

Operand advance(Operand operand, Index elements) {
  const Index bytes = std::clamp(elements, -kFarAway, kFarAway) * operand.element_bytes();
  operand.offset = std::clamp(operand.offset + bytes, -kFarAway, kFarAway);
  return operand;
}

Operand advance(Operand operand, std::initializer_list<Index> indices) {
  if (!operand) return operand;
  const Shape& shape = operand.tensor->shape;
  Index flat = 0;
  operand.bad_index = operand.bad_index || indices.size() > shape.size();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index index = axis < indices.size() ? indices.begin()[axis] : 0;
    if (index < 0 || index >= shape[axis]) {
      operand.bad_index = true;
      return operand;
    }
    flat = flat * shape[axis] + index;
  }
  operand.offset += flat * size_of(operand.tensor->dtype);
  return operand;
}

}  // namespace tiksim::detail
