#include "tiksim/chip.hpp"

#include <algorithm>

#include "isa/traits.hpp"

namespace tiksim {
namespace {

template <class T>
bool contains(const std::vector<T>& list, const T& value) {
  return std::ranges::find(list, value) != list.end();
}

}  // namespace

bool Chip::has(DType type) const { return contains(dtypes, type); }

bool Chip::has(Op op) const {
  if (isa::traits_of(op).availability == isa::Availability::split_chips) return split;
  return !isa::has_signatures(op) || !signatures[op].empty();
}

bool Chip::has(Op op, DType dst, DType src0, DType src1) const {
  if (isa::has_signatures(op)) return contains(signatures[op], {dst, src0, src1});
  if (op == Op::vconv) return !roundings[src0][dst].empty();
  return has(op) && has(dst) && has(src0) && has(src1);
}

bool Chip::converts(DType from, DType to, Round mode) const {
  return contains(roundings[from][to], mode);
}

bool Chip::adds_atomically(DType type) const { return contains(atomic_dtypes, type); }

}  // namespace tiksim
