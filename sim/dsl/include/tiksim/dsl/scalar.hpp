#pragma once

#include "tiksim/isa/operand.hpp"

namespace tiksim {

namespace detail {
[[noreturn]] void refuse_skipped_value(Source read_at);
}

/// A value read by the scalar unit. It can always feed another instruction. Under --timing-only it
/// may not have been computed, and then turning it into a C++ value is an error.
template <class T>
class Scalar {
 public:
  Scalar(T value, bool known, Source read_at) : value_(value), known_(known), read_at_(read_at) {}

  T value() const {
    if (!known_) detail::refuse_skipped_value(read_at_);
    return value_;
  }
  operator T() const { return value(); }

  operator Immediate() const {
    Immediate immediate(value_);
    immediate.known = known_;
    return immediate;
  }

  /// Scalar arithmetic that also works under --timing-only, where `function` is not called.
  template <class Function>
  auto map(const Function& function) const {
    using Mapped = decltype(function(value_));
    return Scalar<Mapped>(known_ ? function(value_) : Mapped{}, known_, read_at_);
  }

 private:
  T value_;
  bool known_;
  Source read_at_;
};

}  // namespace tiksim
