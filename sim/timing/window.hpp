#pragma once

#include <vector>

namespace tiksim::timing {

/// The latest items of a long sequence, by their numbers in it. It is a ring that grows to what its
/// user needs to keep.
template <class T>
class Window {
 public:
  T& operator[](std::size_t number) { return items_[number & (size_ - 1)]; }
  const T& operator[](std::size_t number) const { return items_[number & (size_ - 1)]; }

  /// Whether item `next` can be stored without losing any from `first_kept` on.
  bool has_room(std::size_t first_kept, std::size_t next) const {
    return next - first_kept < size_;
  }

  [[gnu::noinline]] void grow(std::size_t first_kept, std::size_t next) {
    std::vector<T> wider(size_ == 0 ? 4 : 2 * size_);
    for (std::size_t number = first_kept; number < next; ++number)
      wider[number & (wider.size() - 1)] = (*this)[number];
    items_ = std::move(wider);
    size_ = items_.size();
  }

 private:
  std::vector<T> items_;
  std::size_t size_ = 0;  // Of `items_`, which would have to divide to find it.
};

}  // namespace tiksim::timing
