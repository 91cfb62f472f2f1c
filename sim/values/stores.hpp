#pragma once

#include "values/execute.hpp"

namespace tiksim::values {

/// The destination of a copy: it takes bytes as they are, or combines them in atomic mode.
class Destination {
 public:
  Destination(const Operand& operand, isa::AtomicMode atomic, Context& context)
      : operand_(operand), atomic_(atomic), context_(context), data_(context.data(operand)) {}

  void write(Index offset, const std::byte* from, Index bytes);

 private:
  const Operand& operand_;
  isa::AtomicMode atomic_;
  Context& context_;
  std::byte* data_;
};

/// Fills `bytes` with copies of one element.
void fill_elements(std::byte* to, Index bytes, std::uint64_t bits, Index element_bytes);

}  // namespace tiksim::values
