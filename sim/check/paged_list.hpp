#pragma once

#include <vector>

namespace tiksim::check {

/// A list that grows without moving its elements. A long vector would be copied into fresh memory
/// at each doubling, and the pages of a std::deque are too small.
template <class T>
class PagedList {
 public:
  T& emplace_back() {
    if (size_++ % kPage == 0) pages_.emplace_back().reserve(kPage);
    return pages_.back().emplace_back();
  }

  T& operator[](std::size_t index) { return pages_[index / kPage][index % kPage]; }
  const T& operator[](std::size_t index) const { return pages_[index / kPage][index % kPage]; }
  std::size_t size() const { return size_; }

 private:
  static constexpr std::size_t kPage = 1024;

  std::vector<std::vector<T>> pages_;
  std::size_t size_ = 0;
};

}  // namespace tiksim::check
