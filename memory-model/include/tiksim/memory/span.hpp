#pragma once

#include <optional>
#include <vector>

#include "tiksim/memory/index.hpp"

namespace tiksim {

/// The bytes [begin, end).
struct ByteRange {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  bool operator==(const ByteRange&) const = default;
};

/// Equal runs of bytes on a grid of up to two levels. Strides go from start to start, and are
/// never negative.
struct Span {
  Index start = 0;
  Index bytes = 0;
  Index count = 1;
  Index stride = 0;
  Index outer_count = 1;
  Index outer_stride = 0;

  bool empty() const { return bytes <= 0 || count <= 0 || outer_count <= 0; }
  Index runs() const { return count * outer_count; }
  Index total_bytes() const { return bytes * runs(); }
  Index end() const {
    return start + (outer_count - 1) * outer_stride + (count - 1) * stride + bytes;
  }

  /// Calls `visit(ByteRange)` for each run, inner level first.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    for (Index outer = 0; outer < outer_count; ++outer) {
      Index at = start + outer * outer_stride;
      for (Index inner = 0; inner < count; ++inner, at += stride) visit(ByteRange{at, at + bytes});
    }
  }

  /// The same set of bytes in as few runs as the grid allows.
  Span coalesced() const;

  /// The same set of bytes in address order, with each byte once.
  std::vector<ByteRange> distinct_runs() const;

  bool contains(Index address) const;
  bool operator==(const Span&) const = default;
};

/// The lowest bytes that lie in both spans.
std::optional<ByteRange> first_overlap(const Span& a, const Span& b);

}  // namespace tiksim
