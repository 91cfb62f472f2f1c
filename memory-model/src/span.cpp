#include "tiksim/memory/span.hpp"

#include <algorithm>
#include <utility>

namespace tiksim {
namespace {

/// The runs of a span in address order.
std::vector<ByteRange> sorted_runs(const Span& span) {
  std::vector<ByteRange> runs;
  span.coalesced().for_each_run([&](ByteRange run) { runs.push_back(run); });
  if (!std::ranges::is_sorted(runs, {}, &ByteRange::begin)) {
    std::ranges::sort(runs, {}, &ByteRange::begin);
  }
  return runs;
}

}  // namespace

Span Span::coalesced() const {
  Span span = *this;
  if (span.stride == 0) span.count = 1;
  if (span.outer_stride == 0) span.outer_count = 1;
  if (span.count == 1 || (span.outer_count > 1 && span.outer_stride < span.stride)) {
    std::swap(span.count, span.outer_count);
    std::swap(span.stride, span.outer_stride);
  }
  if (span.outer_count > 1 && span.outer_stride == span.count * span.stride) {
    span.count *= std::exchange(span.outer_count, 1);
  }
  while (span.count > 1 && span.stride <= span.bytes) {
    span.bytes += (span.count - 1) * span.stride;
    span.count = std::exchange(span.outer_count, 1);
    span.stride = span.outer_stride;
  }
  if (span.count == 1) span.stride = 0;
  if (span.outer_count == 1) span.outer_stride = 0;
  return span;
}

std::vector<ByteRange> Span::distinct_runs() const {
  std::vector<ByteRange> runs = sorted_runs(*this);
  auto last = runs.begin();
  for (const ByteRange run : runs) {
    if (run.begin > last->end) *++last = run;
    last->end = std::max(last->end, run.end);
  }
  if (!runs.empty()) runs.erase(last + 1, runs.end());
  return runs;
}

bool Span::contains(Index address) const {
  if (empty() || address < start || address >= end()) return false;
  for (Index outer = 0; outer < outer_count; ++outer) {
    const Index offset = address - start - outer * outer_stride;
    if (offset < 0) break;
    const Index run = stride == 0 ? 0 : std::min(offset / stride, count - 1);
    if (offset - run * stride < bytes) return true;
  }
  return false;
}

std::optional<ByteRange> first_overlap(const Span& a, const Span& b) {
  if (a.empty() || b.empty() || a.end() <= b.start || b.end() <= a.start) return std::nullopt;
  const std::vector<ByteRange> left = sorted_runs(a);
  const std::vector<ByteRange> right = sorted_runs(b);
  for (auto x = left.begin(), y = right.begin(); x != left.end() && y != right.end();) {
    const ByteRange both{std::max(x->begin, y->begin), std::min(x->end, y->end)};
    if (both.size() > 0) return both;
    ++(x->end <= y->begin ? x : y);
  }
  return std::nullopt;
}

}  // namespace tiksim
