#pragma once

#include <concepts>
#include <initializer_list>

#include "tiksim/isa/operand.hpp"

namespace tiksim {

/// The element type of a tensor whose `DType` is chosen at run time.
struct Dynamic {};

namespace detail {

inline Operand advance(Operand operand, Index elements) {
  // Far outside any tensor, and yet far from overflowing when strides are added.
  constexpr Index kFarAway = Index{1} << 52;
  const auto bounded = [](Index value) {
    return value < -kFarAway ? -kFarAway : value > kFarAway ? kFarAway : value;
  };
  operand.offset = bounded(operand.offset + bounded(elements) * operand.element_bytes());
  return operand;
}

Operand advance(Operand operand, std::initializer_list<Index> indices);

}  // namespace detail

/// A position in a tensor: the address at which an instruction starts. It owns nothing.
template <Buffer B, class T = Dynamic>
class View {
 public:
  /// No tensor; tests false.
  View() = default;
  explicit View(const Operand& operand) : operand_(operand) {}

  /// Any view serves where the type is left open.
  template <class U>
    requires std::same_as<T, Dynamic>
  View(const View<B, U>& typed) : operand_(typed.operand()) {}

  /// `elements` further on, whatever the shape.
  View operator[](Index elements) const { return View(detail::advance(operand_, elements)); }

  /// Further on by an index into the tensor's shape. Indices left out at the end are 0.
  template <std::integral... Indices>
  View operator()(Indices... indices) const {
    return View(detail::advance(operand_, {static_cast<Index>(indices)...}));
  }

  /// The same bytes as another type. Address the result with `[]`.
  template <class U>
  View<B, U> reinterpret() const {
    return View<B, U>(reinterpret(dtype_of<U>()).operand());
  }
  View<B> reinterpret(DType type) const {
    Operand cast = operand_;
    cast.dtype = type;
    return View<B>(cast);
  }

  DType dtype() const { return operand_.dtype; }
  /// The name, shape and element count of the whole tensor, as declared.
  const std::string& name() const { return operand_.tensor->name; }
  const Shape& shape() const { return operand_.tensor->shape; }
  Index size() const { return element_count(shape()); }
  /// The byte address in the buffer.
  Index address() const { return operand_.address(); }

  explicit operator bool() const { return static_cast<bool>(operand_); }
  const Operand& operand() const { return operand_; }
  operator const Operand&() const { return operand_; }

 private:
  Operand operand_;
};

// clang-format off
template <class T = Dynamic> using Gm  = View<Buffer::GM, T>;
template <class T = Dynamic> using L1  = View<Buffer::L1, T>;
template <class T = Dynamic> using L0A = View<Buffer::L0A, T>;
template <class T = Dynamic> using L0B = View<Buffer::L0B, T>;
template <class T = Dynamic> using L0C = View<Buffer::L0C, T>;
template <class T = Dynamic> using Ub  = View<Buffer::UB, T>;
// clang-format on

}  // namespace tiksim
