#include "ascendc/library/workbench.hpp"

namespace tiksim::ascendc::library {

Array Workbench::make(const std::function<void(const Operand&, const Mask&, const Call&)>& write) {
  std::size_t slot = 0;
  while (taken_.test(slot)) ++slot;
  taken_.set(slot);
  most_ = std::max(most_, static_cast<Index>(slot) + 1);
  Operand place = space_;
  place.dtype = DType::f32;
  place.offset += static_cast<Index>(slot) * pitch_;
  if (count_ > 0) {
    write(place, Mask::total(count_), at_);
    pipe_barrier(Pipe::V, at_);
  }
  return {*this, {new Operand(place), [this, slot](const Operand* freed) {
                    taken_.reset(slot);
                    delete freed;
                  }}};
}

Array Workbench::load(const Operand& from) {
  if (from.dtype == DType::f32) return {*this, std::make_shared<Operand>(from)};
  return make(
      [&](const Operand& to, const Mask& all, const Call& at) { cast(to, from, {all}, at); });
}

void Workbench::store(const Operand& to, const Array& from) {
  if (to.dtype == DType::f32) {
    unary(Op::vcopy, to, from.place(), {}, {Mask::total(count_)}, at_);
  } else {
    cast(to, from.place(), {Mask::total(count_), Round::round}, at_);
  }
  pipe_barrier(Pipe::V, at_);
}

Array Array::apply(Op op, Immediate scalar) const {
  return bench_->make([&](const Operand& to, const Mask& all, const Call& at) {
    unary(op, to, *place_, scalar, {all}, at);
  });
}

Array Array::apply(Op op, const Array& other) const {
  return bench_->make([&](const Operand& to, const Mask& all, const Call& at) {
    binary(op, to, *place_, *other.place_, {all}, at);
  });
}

Array Array::rounded(Round mode) const {
  return bench_->make([&](const Operand& to, const Mask& all, const Call& at) {
    cast(to, *place_, {all, mode}, at);
  });
}

Array Array::filled(double value) const {
  return bench_->make(
      [&](const Operand& to, const Mask& all, const Call& at) { duplicate(to, value, {all}, at); });
}

}  // namespace tiksim::ascendc::library
