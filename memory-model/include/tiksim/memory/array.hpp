#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tiksim/memory/element.hpp"

namespace tiksim {

/// A row-major tensor on the host.
class Array {
 public:
  Array() = default;
  /// All zeros.
  Array(DType dtype, Shape shape);

  /// Rounds to nearest even; integers saturate.
  static Array from_doubles(DType dtype, Shape shape, std::span<const double> values);

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  Index size() const { return size_; }

  /// The storage runs on to the next multiple of 32 B, as a GM allocation does.
  std::span<std::byte> bytes() { return {storage_.data(), byte_count()}; }
  std::span<const std::byte> bytes() const { return {storage_.data(), byte_count()}; }

  /// Throws std::invalid_argument unless T is the element type.
  template <class T>
  std::span<T> as() {
    require_type(dtype_of<T>());
    return {reinterpret_cast<T*>(storage_.data()), static_cast<std::size_t>(size_)};
  }
  template <class T>
  std::span<const T> as() const {
    require_type(dtype_of<T>());
    return {reinterpret_cast<const T*>(storage_.data()), static_cast<std::size_t>(size_)};
  }

  double get(Index flat) const;
  /// Rounds as `from_doubles` does.
  void set(Index flat, double value);

  std::vector<double> to_doubles() const;
  /// Only `count` elements, from element `first` on.
  std::vector<double> to_doubles(Index first, Index count) const;
  std::vector<float> to_floats() const;

  bool operator==(const Array& other) const;

 private:
  std::size_t byte_count() const { return static_cast<std::size_t>(size_ * size_of(dtype_)); }
  void require_type(DType wanted) const;

  DType dtype_ = DType::f32;
  Shape shape_{0};
  Index size_ = 0;
  std::vector<std::byte> storage_;
};

}  // namespace tiksim
