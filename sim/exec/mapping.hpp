#pragma once

#include <cstddef>

#include "tiksim/memory/index.hpp"

namespace tiksim::exec {

/// Zeroed bytes at an address that never moves, for kernels that hold pointers. A wide margin on
/// each side belongs to the mapping too, so a stray pointer is still known to come from here, and
/// a stray store harms nothing. Pages cost host memory only once they are touched.
class Mapping {
 public:
  /// Throws std::bad_alloc.
  explicit Mapping(Index bytes);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::byte* data() const { return start_ + margin_; }
  /// With the margins.
  const std::byte* begin() const { return start_; }
  const std::byte* end() const { return start_ + size_; }
  bool contains(const void* pointer) const { return begin() <= pointer && pointer < end(); }

  /// Gives the pages back to the host, but keeps the addresses.
  void discard();

 private:
  Index margin_;
  Index size_;
  std::byte* start_;
};

}  // namespace tiksim::exec
