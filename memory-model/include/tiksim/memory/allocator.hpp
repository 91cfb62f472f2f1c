#pragma once

#include <vector>

#include "tiksim/memory/span.hpp"

namespace tiksim {

/// Chooses addresses in one on-chip buffer. It knows no capacity: a caller compares `peak` with
/// that, and can go on after reporting an overflow.
class Allocator {
 public:
  /// The lowest free address at or above the current loop copy's start.
  Index allocate(Index bytes, Index alignment);
  /// Takes bytes that the caller chose, free or not.
  void place(ByteRange bytes);
  void release(ByteRange bytes);

  /// A loop whose iterations take turns among `copies` regions. Each region starts where the one
  /// before it peaked, and stays reserved until the loop closes.
  void open_loop(Index copies);
  void begin_iteration(Index iteration);
  void close_loop();

  /// The highest address that was ever in use.
  Index peak() const { return peak_; }

 private:
  struct Taken {
    ByteRange bytes;
    bool placed;
  };

  struct Loop {
    Index base;
    std::vector<Index> sizes;
    Index copy = 0;
    Index floor = base;
  };

  void take(Taken taken);
  Index floor() const { return loops_.empty() ? 0 : loops_.back().floor; }

  std::vector<Taken> taken_;  // By address.
  std::vector<Loop> loops_;
  Index peak_ = 0;
};

}  // namespace tiksim
