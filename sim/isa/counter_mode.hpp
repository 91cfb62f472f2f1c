// In counter mode the last repeat may have fewer lanes than the others. Such an instruction is
// described and computed in two parts, its whole repeats and its tail, each with one mask.
#pragma once

#include "isa/instruction.hpp"

namespace tiksim::isa {

inline void skip(Operand& operand, Index bytes) { operand.offset += bytes; }
inline void skip(VectorOperand& operand, Index repeats) {
  skip(operand.at, repeats * operand.rep * kBlockBytes);
}

// Each moves the operands of a form on by whole repeats.

inline void skip_repeats(Elementwise& vector, Index repeats) {
  for (VectorOperand* operand : {&vector.dst, &vector.src0, &vector.src1}) skip(*operand, repeats);
}

inline void skip_repeats(Convert& convert, Index repeats) {
  skip(convert.dst, repeats);
  skip(convert.src, repeats);
}

inline void skip_repeats(Reduce& reduce, Index repeats) {
  skip(reduce.dst, repeats * reduce.dst_rep * grouping_of(reduce).step_bytes);
  skip(reduce.src, repeats);
  reduce.first_repeat += repeats;
  if (reduce.across == Reduce::Across::start) reduce.across = Reduce::Across::resume;
}

inline void skip_repeats(Comparison& compare, Index repeats) {
  if (compare.op != Op::vcmp) skip(compare.dst, repeats * compare.loop.lanes / 8);
  skip(compare.src0, repeats);
  skip(compare.src1, repeats);
}

inline void skip_repeats(Select& select, Index repeats) {
  if (select.sel && select.sel.buffer() == Buffer::UB)
    skip(select.sel, repeats * select.loop.lanes / 8);
  for (VectorOperand* operand : {&select.dst, &select.src0, &select.src1}) skip(*operand, repeats);
}

inline void skip_repeats(Gather& gather, Index repeats) {
  skip(gather.dst, repeats);
  skip(gather.offsets, repeats * gather.offsets_a_repeat() * 4);
  gather.first_known += repeats * gather.offsets_a_repeat();
}

/// Calls `visit(form, is_tail)`: once, or for the whole repeats and then for the tail.
template <class Form, class Visit>
void for_each_part(const Form& form, const Visit& visit) {
  if constexpr (requires { form.loop; }) {
    if (form.loop.tail > 0) {
      Form part = form;
      part.loop.tail = 0;
      --part.loop.repeat;
      visit(part, false);
      skip_repeats(part, part.loop.repeat);
      part.loop.repeat = 1;
      part.loop.enabled = LaneSet::first(form.loop.tail);
      return visit(part, true);
    }
  }
  visit(form, false);
}

}  // namespace tiksim::isa
