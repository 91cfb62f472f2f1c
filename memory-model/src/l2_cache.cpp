#include "tiksim/memory/l2_cache.hpp"

#include <algorithm>

namespace tiksim {
namespace {

constexpr Index kGenerations = 1024;
constexpr std::size_t kPageLines = 2048;
constexpr unsigned kWholeLine = 0xF;

/// The sectors that bytes [begin, end) of a line touch.
unsigned sectors_of(std::size_t begin, std::size_t end) {
  constexpr std::size_t kSector = L2Cache::kSectorBytes;
  return (2U << ((end - 1) / kSector)) - (1U << (begin / kSector));
}

Index count_of(unsigned sectors) {
  return static_cast<Index>(0x4332'3221'3221'2110ULL >> (4 * sectors) & 0xFU);
}

}  // namespace

L2Cache::L2Cache(Index capacity_bytes)
    : capacity_(capacity_bytes / kLineBytes),
      generation_lines_(std::max<Index>(1, capacity_ / kGenerations)),
      ages_(16) {}

L2Cache::Traffic L2Cache::access(const Span& span, Kind kind, bool bypass) {
  Traffic traffic;
  const bool dense = span.count > 1 && span.stride == span.bytes;
  span.for_each_run([&](ByteRange run) {
    const bool ragged = !dense && run.begin % kSectorBytes != 0;
    access_run(run, kind, bypass || capacity_ == 0, ragged, traffic);
  });
  return traffic;
}

inline L2Cache::Line& L2Cache::line_at(Index number) {
  const std::size_t page = static_cast<std::size_t>(number) / kPageLines;
  if (page >= pages_.size()) pages_.resize(page + 1);
  if (pages_[page].empty()) pages_[page].resize(kPageLines);
  return pages_[page][static_cast<std::size_t>(number) % kPageLines];
}

inline void L2Cache::make_youngest(Line& line, unsigned dirtied, Traffic& traffic) {
  if (line.generation < oldest_) {
    ++resident_;
  } else {
    Generation& old = generation(line.generation);
    --old.lines;
    old.dirty_sectors -= count_of(line.dirty);
  }
  line.generation = youngest_;
  line.dirty |= dirtied;
  Generation& young = generation(youngest_);
  young.dirty_sectors += count_of(line.dirty);
  if (++young.lines == generation_lines_ || resident_ > capacity_) turn_over(traffic);
}

/// A ragged run, one that starts inside a sector, fetches whole lines: if it misses at all, every
/// line that it touches.
inline void L2Cache::access_run(ByteRange run, Kind kind, bool bypass, bool ragged,
                                Traffic& traffic) {
  const Index misses_before = traffic.miss_requests;
  Index requests = 0;
  for (Index at = run.begin; at < run.end; ++requests) {
    const Index offset = at & (kLineBytes - 1);
    const Index bytes = std::min(run.end - at, kLineBytes - offset);
    const unsigned wanted = sectors_of(offset, offset + bytes);
    Line& slot = line_at(at / kLineBytes);
    at += bytes;

    const bool resident = slot.generation >= oldest_;
    Line line = resident ? slot : Line{};
    const bool cached = resident || !bypass;
    const unsigned absent = wanted & ~line.valid;
    const bool fetches = kind != Kind::write && absent != 0;
    if (fetches || !cached) {
      ++traffic.miss_requests;
      traffic.miss_bytes += bytes;
      if (fetches && !ragged) traffic.hbm_read_bytes += count_of(absent) * kSectorBytes;
      if (!cached && kind != Kind::read) traffic.hbm_write_bytes += count_of(wanted) * kSectorBytes;
    } else {
      ++traffic.hit_requests;
      traffic.hit_bytes += bytes;
    }
    if (!cached) continue;
    line.valid |= fetches && ragged ? kWholeLine : wanted;
    make_youngest(line, kind == Kind::read ? 0 : wanted, traffic);
    slot = line;
  }
  if (ragged && kind != Kind::write && traffic.miss_requests > misses_before) {
    traffic.hbm_read_bytes += requests * kLineBytes;
  }
}

void L2Cache::turn_over(Traffic& traffic) {
  while (oldest_ < youngest_ && (resident_ > capacity_ || generation(oldest_).lines == 0)) {
    Generation& leaving = generation(oldest_++);
    resident_ -= leaving.lines;
    traffic.hbm_write_bytes += leaving.dirty_sectors * kSectorBytes;
    leaving = {};
  }
  if (generation(youngest_).lines < generation_lines_) return;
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
