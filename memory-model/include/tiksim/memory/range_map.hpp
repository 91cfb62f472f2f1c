#pragma once

#include <algorithm>
#include <iterator>
#include <map>

#include "tiksim/memory/span.hpp"

namespace tiksim {

/// A value for each byte of a sparse address space, kept by ranges.
template <class Value>
class RangeMap {
 public:
  /// Calls `change(Value&, ByteRange)` on pieces that fill `range`. New bytes hold `Value{}`.
  template <class Change>
  void update(ByteRange range, const Change& change) {
    auto piece = pieces_.upper_bound(range.begin);
    if (piece != pieces_.end() && piece->second.begin < range.begin) cut(piece, range.begin);
    for (Index at = range.begin; at < range.end; ++piece) {
      const Index next = piece == pieces_.end() ? range.end : piece->second.begin;
      if (at < next) {
        piece = pieces_.emplace_hint(piece, std::min(next, range.end), Piece{at, Value{}});
      } else if (piece->first > range.end) {
        piece = cut(piece, range.end);
      }
      change(piece->second.value, ByteRange{at, piece->first});
      at = piece->first;
    }
  }

  /// Calls `look(const Value&, ByteRange)` on every piece, in address order.
  template <class Look>
  void for_each(const Look& look) const {
    for (const auto& [end, piece] : pieces_) look(piece.value, ByteRange{piece.begin, end});
  }

 private:
  struct Piece {
    Index begin;
    Value value;
  };
  using Pieces = std::map<Index, Piece>;  // By their ends.

  /// Returns the part below `at`.
  typename Pieces::iterator cut(typename Pieces::iterator piece, Index at) {
    const auto lower = pieces_.emplace_hint(piece, at, piece->second);
    piece->second.begin = at;
    return lower;
  }

  Pieces pieces_;
};

}  // namespace tiksim
