#include "tiksim/dsl/view.hpp"

namespace tiksim::detail {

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
