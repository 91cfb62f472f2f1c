#pragma once

#include <deque>
#include <vector>

#include "tiksim/memory/span.hpp"

namespace tiksim {

/// The tags of the shared L2: fully associative, write-back, with lines that fill sector by
/// sector. It evicts about the least recently used lines, and holds no data.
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
    Index absent_lines = 0;  ///< All lines of the runs that lacked a whole line.
  };

  /// In a cache of sets, a line in a crowded set leaves early and one in a quiet set late. So here
  /// each line starts at an age of its own, of up to `age_spread` times the capacity. A line that
  /// a write brings in starts at the greatest, so results leave before data that are read again.
  explicit L2Cache(Index capacity_bytes, double age_spread = 0);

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
  template <Kind kKind>
  std::size_t renew_hits(std::size_t first, std::size_t count);
  std::uint64_t own_age(std::size_t number) const;
  void make_young(std::uint64_t age, Line& line, unsigned valid, unsigned dirty, Traffic& traffic);
  void turn_over(Traffic& traffic);
  void make_page(std::size_t page);
  Line& line_at(std::size_t number);
  Generation& generation(std::uint64_t number) { return ages_[number & (ages_.size() - 1)]; }

  Index capacity_;  ///< In lines.
  Index generation_lines_;
  std::uint64_t spread_;  ///< In generations.
  Index renewed_ = 0;     ///< Lines, since the youngest generation began.
  Index resident_ = 0;
  std::uint64_t oldest_ = 1;
  std::uint64_t youngest_;
  std::vector<Generation> ages_;          ///< A ring, from `oldest_` to `youngest_`.
  std::vector<std::vector<Line>> pages_;  ///< By address; a page is made when first touched.
  std::deque<std::size_t>
      made_;  ///< The pages that exist, in the order in which to try reusing them.
};

}  // namespace tiksim
