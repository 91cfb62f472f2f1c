#include "tiksim/memory/l2_cache.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tiksim {
namespace {

constexpr Index kGenerations = 1024;
constexpr std::size_t kPageLines = 2048;
constexpr std::size_t kLinesOfOneAge = 8;
constexpr std::size_t kFewPages = 64;
constexpr unsigned kWholeLine = 0xF;

/// The sectors that the bytes from `first` to `last` touch, in their line.
unsigned sectors_of(std::size_t first, std::size_t last) {
  constexpr std::size_t kSector = L2Cache::kSectorBytes;
  return (2U << (last / kSector % 4)) - (1U << (first / kSector % 4));
}

Index count_of(unsigned sectors) {
  return static_cast<Index>(0x4332'3221'3221'2110ULL >> (4 * sectors) & 0xFU);
}

}  // namespace

L2Cache::L2Cache(Index capacity_bytes, double age_spread)
    : capacity_(capacity_bytes / kLineBytes),
      generation_lines_(std::max<Index>(1, capacity_ / kGenerations)),
      spread_(static_cast<std::uint64_t>(age_spread *
                                         static_cast<double>(std::min(capacity_, kGenerations)))),
      youngest_(oldest_ + spread_),
      ages_(std::bit_ceil(spread_ + 16)) {}

/// Takes over a page whose lines have all left, so that the tags do not grow with the tensors.
[[gnu::noinline]] void L2Cache::make_page(std::size_t page) {
  if (page >= pages_.size()) pages_.resize(page + 1);
  const bool enough = made_.size() > std::max<std::size_t>(kFewPages, capacity_ / kPageLines);
  for (int tries = 0; enough && tries < 4 && pages_[page].empty(); ++tries) {
    const std::size_t other = made_.front();
    made_.pop_front();
    if (std::ranges::any_of(pages_[other], [&](Line line) { return line.generation >= oldest_; })) {
      made_.push_back(other);
    } else {
      pages_[page].swap(pages_[other]);
    }
  }
  pages_[page].resize(kPageLines);
  made_.push_back(page);
}

inline L2Cache::Line& L2Cache::line_at(std::size_t number) {
  const std::size_t page = number / kPageLines;
  if (page >= pages_.size() || pages_[page].empty()) [[unlikely]]
    make_page(page);
  return pages_[page][number % kPageLines];
}

/// Neighbours share an age, so that a transfer of a few lines mostly hits or misses as a whole.
inline std::uint64_t L2Cache::own_age(std::size_t number) const {
  return (number / kLinesOfOneAge * 0x9E37'79B9'7F4A'7C15ULL >> 48U) * spread_ >> 16U;
}

inline void L2Cache::make_young(std::uint64_t age, Line& line, unsigned valid, unsigned dirty,
                                Traffic& traffic) {
  const std::uint64_t born = std::max(oldest_, youngest_ - age);
  if (line.generation != born) ++renewed_;
  line = {valid, dirty, born};
  Generation& young = generation(born);
  ++young.lines;
  if (dirty != 0) young.dirty_sectors += count_of(dirty);
  if (renewed_ >= generation_lines_ || resident_ > capacity_) turn_over(traffic);
}

/// The quick way for a stream of hits. Neighbours with one age and one history are renewed at
/// once. Gives how many of `count` whole lines it has done, which stops short of any line that is
/// not a plain hit, or at which a generation would end.
template <L2Cache::Kind kKind>
std::size_t L2Cache::renew_hits(std::size_t first, std::size_t count) {
  std::size_t number = first;
  while (number < first + count && resident_ <= capacity_) {
    Line* const lines = &line_at(number);
    const Line old = lines[0];
    if (old.generation < oldest_ || (kKind != Kind::write && old.valid != kWholeLine)) break;
    const std::size_t most =
        std::min(first + count - number, kLinesOfOneAge - number % kLinesOfOneAge);
    std::size_t alike = 1;
    while (alike < most && std::memcmp(&lines[alike], &old, sizeof old) == 0) ++alike;
    const auto taken = static_cast<Index>(alike);
    if (renewed_ + taken >= generation_lines_) break;

    const Line line{kWholeLine, kKind == Kind::read ? static_cast<unsigned>(old.dirty) : kWholeLine,
                    std::max(oldest_, youngest_ - own_age(number))};
    if (line.generation != old.generation) renewed_ += taken;
    generation(old.generation).lines -= taken;
    generation(old.generation).dirty_sectors -= taken * count_of(old.dirty);
    generation(line.generation).lines += taken;
    generation(line.generation).dirty_sectors += taken * count_of(line.dirty);
    std::fill_n(lines, alike, line);
    number += alike;
  }
  return number - first;
}

/// A ragged run, one that starts inside a sector, fetches whole lines: if it misses at all, every
/// line that it touches.
template <L2Cache::Kind kKind>
[[gnu::flatten]] L2Cache::Traffic L2Cache::access_as(const Span& span, bool bypass) {
  const bool dense = span.count > 1 && span.stride == span.bytes;
  Traffic traffic;
  Index requests = 0;
  // Where short runs fill lines exactly, a stream of hits goes on from one run to the next.
  const bool fills_lines = dense && span.outer_count == 1 && kLineBytes % span.bytes == 0 &&
                           span.start % span.bytes == 0;
  std::size_t renewed_below = 0;

  span.for_each_run([&](ByteRange run) {
    if (fills_lines && static_cast<std::size_t>(run.begin) < renewed_below) {
      ++requests;
      return;
    }
    const auto reach = static_cast<std::size_t>(fills_lines ? span.end() : run.end);
    const auto begin = static_cast<std::size_t>(run.begin);
    const auto last = static_cast<std::size_t>(run.end - 1);
    const bool ragged = !dense && begin % kSectorBytes != 0;
    bool missed = false;
    bool lacks_a_line = false;
    for (std::size_t at = begin; at <= last; at = (at | (kLineBytes - 1)) + 1, ++requests) {
      if (at % kLineBytes == 0 && reach - at > kLineBytes) {
        if (const std::size_t lines =
                renew_hits<kKind>(at / kLineBytes, (reach - at) / kLineBytes)) {
          renewed_below = at + lines * kLineBytes;
          if (fills_lines) continue;
          requests += static_cast<Index>(lines) - 1;
          at = renewed_below - 1;
          continue;
        }
      }
      const std::size_t stop = std::min<std::size_t>(last, at | (kLineBytes - 1));
      const unsigned wanted = sectors_of(at, stop);
      Line& slot = line_at(at / kLineBytes);

      const bool resident = slot.generation >= oldest_;
      const Line line = resident ? slot : Line{};
      const bool cached = resident || !bypass;
      const unsigned absent = kKind == Kind::write ? 0 : wanted & ~line.valid;
      unsigned valid = line.valid | wanted;
      if (absent != 0 || !cached) [[unlikely]] {
        missed = true;
        ++traffic.miss_requests;
        lacks_a_line = lacks_a_line || !resident;
        traffic.miss_bytes += static_cast<Index>(stop + 1 - at);
        if (ragged) {
          valid = kWholeLine;
        } else {
          traffic.hbm_read_bytes += count_of(absent) * kSectorBytes;
        }
        if (!cached) {
          if (kKind != Kind::read) traffic.hbm_write_bytes += count_of(wanted) * kSectorBytes;
          continue;
        }
      }
      if (resident) {
        Generation& old = generation(line.generation);
        --old.lines;
        if (line.dirty != 0) old.dirty_sectors -= count_of(line.dirty);
      } else {
        ++resident_;
      }
      make_young(kKind == Kind::write && !resident ? spread_ : own_age(at / kLineBytes), slot,
                 valid, line.dirty | (kKind == Kind::read ? 0 : wanted), traffic);
    }
    const auto lines = static_cast<Index>(last / kLineBytes + 1 - begin / kLineBytes);
    if (missed && ragged && kKind != Kind::write) traffic.hbm_read_bytes += lines * kLineBytes;
    if (lacks_a_line) traffic.absent_lines += lines;
  });
  traffic.hit_requests = requests - traffic.miss_requests;
  traffic.hit_bytes = span.total_bytes() - traffic.miss_bytes;
  return traffic;
}

L2Cache::Traffic L2Cache::access(const Span& span, Kind kind, bool bypass) {
  if (span.empty()) return {};
  // The rows of a wide matrix have their tags far apart, so the host fetches them all at once.
  if (span.stride > kLineBytes) {
    span.for_each_run([&](ByteRange run) {
      __builtin_prefetch(&line_at(static_cast<std::size_t>(run.begin) / kLineBytes));
    });
  }
  bypass = bypass || capacity_ == 0;
  if (kind == Kind::read) return access_as<Kind::read>(span, bypass);
  return kind == Kind::write ? access_as<Kind::write>(span, bypass)
                             : access_as<Kind::add>(span, bypass);
}

[[gnu::noinline]] void L2Cache::turn_over(Traffic& traffic) {
  const auto is_spent = [&] {
    return generation(oldest_).lines == 0 && oldest_ + spread_ < youngest_;
  };
  while (oldest_ < youngest_ && (resident_ > capacity_ || is_spent())) {
    Generation& leaving = generation(oldest_++);
    resident_ -= leaving.lines;
    traffic.hbm_write_bytes += leaving.dirty_sectors * kSectorBytes;
    leaving = {};
  }
  if (renewed_ < generation_lines_) return;
  renewed_ = 0;
  if (youngest_ - oldest_ + 1 == ages_.size()) {
    std::vector<Generation> wider(2 * ages_.size());
    for (std::uint64_t number = oldest_; number <= youngest_; ++number) {
      wider[number & (wider.size() - 1)] = generation(number);
    }
    ages_ = std::move(wider);
  }
  ++youngest_;
}

}  // namespace tiksim
