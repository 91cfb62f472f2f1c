#include "tiksim/memory/array.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "tiksim/memory/buffer.hpp"

namespace tiksim {
namespace {

/// In huge pages where it can be: a tile of a wide matrix has each row in another small one.
std::vector<std::byte> zeroed_bytes(Index count) {
  constexpr Index kHugePage = Index{2} << 20;
  std::vector<std::byte> bytes;
  bytes.reserve(count);
  const auto skipped =
      static_cast<Index>(-reinterpret_cast<std::uintptr_t>(bytes.data()) % kHugePage);
  if (count >= skipped + kHugePage) {
    madvise(bytes.data() + skipped, round_down(count - skipped, kHugePage), MADV_HUGEPAGE);
  }
  bytes.resize(count);
  return bytes;
}

template <class T>
T nearest(double value) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value)) return 0;
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    return static_cast<T>(std::nearbyint(std::max(value, static_cast<double>(Limits::min()))));
  } else {
    return static_cast<T>(value);
  }
}

template <class Wide>
std::vector<Wide> widened(const Array& array, Index skipped, Index count) {
  return with_type(array.dtype(), [&]<class T>(T) {
    const auto* first = reinterpret_cast<const T*>(array.bytes().data()) + skipped;
    return std::vector<Wide>(first, first + count);
  });
}

void require_inside(Index flat, Index size) {
  if (flat < 0 || flat >= size) {
    throw std::out_of_range(fmt::format("element {} of an array of {}", flat, size));
  }
}

}  // namespace

Array::Array(DType dtype, Shape shape)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      storage_(zeroed_bytes(round_up(size_ * size_of(dtype), kBlockBytes))) {}

Array Array::from_doubles(DType dtype, Shape shape, std::span<const double> values) {
  Array array(dtype, std::move(shape));
  if (std::ssize(values) != array.size()) {
    throw std::invalid_argument(
        fmt::format("{} values for shape {}", values.size(), to_string(array.shape())));
  }
  with_type(dtype, [&]<class T>(T) {
    std::ranges::transform(values, reinterpret_cast<T*>(array.storage_.data()), nearest<T>);
  });
  return array;
}

double Array::get(Index flat) const {
  require_inside(flat, size_);
  return with_type(dtype_, [&]<class T>(T) {
    return static_cast<double>(reinterpret_cast<const T*>(storage_.data())[flat]);
  });
}

void Array::set(Index flat, double value) {
  require_inside(flat, size_);
  with_type(dtype_,
            [&]<class T>(T) { reinterpret_cast<T*>(storage_.data())[flat] = nearest<T>(value); });
}

std::vector<double> Array::to_doubles() const { return widened<double>(*this, 0, size_); }

std::vector<double> Array::to_doubles(Index first, Index count) const {
  if (count <= 0) return {};
  require_inside(first, size_);
  require_inside(first + count - 1, size_);
  return widened<double>(*this, first, count);
}

std::vector<float> Array::to_floats() const { return widened<float>(*this, 0, size_); }

bool Array::operator==(const Array& other) const {
  return dtype_ == other.dtype_ && shape_ == other.shape_ &&
         std::ranges::equal(bytes(), other.bytes());
}

void Array::require_type(DType wanted) const {
  if (wanted != dtype_) {
    throw std::invalid_argument(
        fmt::format("an array of {} is used as {}", name_of(dtype_), name_of(wanted)));
  }
}

}  // namespace tiksim
