#include "check/marks.hpp"

#include <utility>

namespace tiksim::check {
namespace {

constexpr Index kMostMarkBytes = 64;
constexpr std::size_t kMarksKept = 256;
constexpr Index kMostReadsInATurn = 1024;

std::uint64_t digest_of(SiteId site, Index address) {
  const std::uint64_t mixed = (std::uint64_t{site} << 40U ^ address) * 0x9E3779B97F4A7C15;
  return mixed ^ mixed >> 29U;
}

}  // namespace

bool may_be_mark(const isa::Access& access) {
  return access.operand.buffer() == Buffer::GM && access.use != isa::Use::read &&
         !is_float(access.operand.dtype) && access.span.total_bytes() <= kMostMarkBytes;
}

Index PollDetector::see(const isa::Footprint& footprint, SiteId site) {
  if (footprint.accesses.empty()) return 0;
  digest_ += digest_of(site, static_cast<Index>(footprint.places));
  if (!footprint.reaches_gm && footprint.op != Op::scalar_read) return 0;

  const isa::Access* read = nullptr;
  for (const isa::Access& access : footprint.accesses) {
    if (access.operand.buffer() != Buffer::GM || access.operand.tensor->read_only) continue;
    if (access.use != isa::Use::read) {
      anchor_ = turns_ = 0;
      window_ = 1;
      return 0;
    }
    read = &access;
  }
  looked_ = looked_ || footprint.op == Op::scalar_read;
  if (read == nullptr) return 0;

  const std::uint64_t place = digest_of(site, read->span.start);
  if (turns_ > 0) polled_.insert(read->operand.tensor);
  if (place == anchor_) {
    turns_ = looked_ && digest_ == last_digest_ ? turns_ + 1 : 0;
  } else if (++reads_since_ >= window_) {
    anchor_ = place;
    window_ = std::min(2 * window_, kMostReadsInATurn);
    turns_ = 0;
  } else {
    return 0;
  }
  if (turns_ == 0) polled_.clear();
  last_digest_ = std::exchange(digest_, 0);
  reads_since_ = 0;
  looked_ = false;
  return turns_;
}

void PolledMarks::store(const Ordering& ordering) {
  std::deque<Mark>& marks = stored_[ordering.member()];
  if (marks.size() == kMarksKept) marks.pop_front();
  marks.push_back({ordering.member(), ordering.current(), ordering.publish()});
}

const PolledMarks::Mark* PolledMarks::find(std::size_t member, Step step) const {
  const auto marks = stored_.find(member);
  if (marks == stored_.end()) return nullptr;
  const auto found =
      std::ranges::find(marks->second.rbegin(), marks->second.rend(), step, &Mark::step);
  return found == marks->second.rend() ? nullptr : &*found;
}

void PolledMarks::fetch(std::size_t reader, std::size_t member, Step step) {
  std::vector<Mark>& marks = fetched_[reader];
  // A later mark of the same core says all that an earlier one does.
  const auto earlier = std::ranges::find(marks, member, &Mark::member);
  if (earlier == marks.end()) return marks.push_back(*find(member, step));
  if (earlier->step < step) *earlier = *find(member, step);
}

std::vector<PolledMarks::Mark> PolledMarks::take_fetched(std::size_t reader) {
  const auto entry = fetched_.extract(reader);
  return entry ? std::move(entry.mapped()) : std::vector<Mark>{};
}

void PolledMarks::suspect(const Race& race) {
  const auto [entry, is_new] = suspects_.try_emplace(
      {race.first.where.site, race.second.where.site, race.tensor.gm_index}, race, 0);
  ++entry->second.second;
  if (is_new) in_order_.push_back(&entry->second);
}

void PolledMarks::report_races(FindingLog& log) const {
  for (const auto* suspect : in_order_) {
    const auto& [race, count] = *suspect;
    for (Index i = 0; i < count && !polled_.contains(&race.tensor); ++i)
      report_race_between_cores(race, log);
  }
}

}  // namespace tiksim::check
