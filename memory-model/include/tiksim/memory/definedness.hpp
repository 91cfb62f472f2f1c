#pragma once

#include <cstdint>
#include <vector>

#include "tiksim/memory/shadow.hpp"

namespace tiksim {

/// What a byte holds. Tags above `kSkipped` are undefined, and each names where that began.
using Tag = std::uint32_t;

inline constexpr Tag kDefined = 0;
inline constexpr Tag kSkipped = 1;  ///< Defined, but a run for timing alone did not compute it.

constexpr bool is_undefined(Tag tag) { return tag > kSkipped; }

struct TaggedRange {
  ByteRange bytes;
  Tag tag = kDefined;
};

/// A tag for every byte of a buffer.
class Definedness {
 public:
  void cover(Index end) { tags_.cover(end); }
  void assign(const Span& span, Tag tag);

  /// The first undefined tag; or else `kSkipped`, if any byte has it.
  Tag worst(const Span& span) const;
  bool any_skipped(const Span& span) const;

  /// Appends the undefined parts of `range`, each as long as its tag lasts.
  void find_undefined(ByteRange range, std::vector<TaggedRange>& found) const;

 private:
  /// The one tag of the span and of its gaps, if that is quicker to see than each run.
  const Tag* uniform_around(const Span& span) const;

  Shadow<Tag> tags_;
};

}  // namespace tiksim
