#pragma once

#include <deque>
#include <vector>

#include "tiksim/memory/span.hpp"

namespace tiksim {

/// The tags of the shared L2: fully associative, least recently used, write-back, with lines that
/// fill sector by sector. It holds no data.
class L2Cache {
 public:
  static constexpr Index kLineBytes = 512;
  static constexpr Index kSectorBytes = 128;

  enum class Kind : std::uint8_t { read, write, add };

  /// A request is the part of one run that lies in one line. A plain write hits unless it bypasses.
  struct Traffic {
    Index hit_requests = 0;
    Index hit_bytes = 0;
    Index miss_requests = 0;
    Index miss_bytes = 0;
    Index hbm_read_bytes = 0;
    Index hbm_write_bytes = 0;
  };

  explicit L2Cache(Index capacity_bytes);

  /// With `bypass`, lines that are absent stay absent.
  Traffic access(const Span& span, Kind kind, bool bypass);

 private:
  /// Lines age in generations, a thousandth of the capacity each, and leave a generation at a
  /// time. That needs no list of lines, so a hit touches one word.
  struct Generation {
    Index lines = 0;
    Index dirty_sectors = 0;
  };

  struct Line {
    std::uint64_t valid : 4 = 0;  ///< A bit for each sector.
    std::uint64_t dirty : 4 = 0;
    std::uint64_t generation : 56 = 0;
  };

  template <Kind kKind>
  Traffic access_as(const Span& span, bool bypass);
  void make_youngest(Line& line, unsigned valid, unsigned dirty, Traffic& traffic);
  void turn_over(Traffic& traffic);
  void make_page(std::size_t page);
  Line& line_at(std::size_t number);
  Generation& generation(std::uint64_t number) { return ages_[number & (ages_.size() - 1)]; }

  Index capacity_;  ///< In lines.
  Index generation_lines_;
  Index resident_ = 0;
  std::uint64_t oldest_ = 1;
  std::uint64_t youngest_ = 1;
  std::vector<Generation> ages_;          ///< A ring, from `oldest_` to `youngest_`.
  std::vector<std::vector<Line>> pages_;  ///< By address; a page is made when first touched.
  std::deque<std::size_t>
      made_;  ///< The pages that exist, in the order in which to try reusing them.
};

}  // namespace tiksim
