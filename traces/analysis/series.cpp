#include "analysis/series.hpp"

#include <algorithm>

namespace tiksim::trace {

Series::Series(const Trace& trace, const Window& window, Index parts) {
  const CycleRange asked = window.cycles(trace.chip().clock_mhz);
  begin_ = std::max(asked.first, trace.window().first);
  end_ = std::max(begin_ + 1, std::min(asked.last, trace.window().last));
  means_.resize(std::clamp<Index>(parts, 1, end_ - begin_));
}

void Series::add(Index begin, Index end, double height) {
  const auto parts = static_cast<double>(means_.size());
  const auto place_of = [&](Index cycle) {
    return parts * static_cast<double>(std::clamp(cycle, begin_, end_) - begin_) /
           static_cast<double>(end_ - begin_);
  };
  const double from = place_of(begin);
  const double to = std::min(parts, place_of(end));
  for (auto part = static_cast<Index>(from); static_cast<double>(part) < to; ++part) {
    means_[part] += height * (std::min<double>(to, part + 1) - std::max<double>(from, part));
  }
}

Occupancy occupancy(const Trace& trace, const Filter& filter) {
  Occupancy all;
  trace.for_each_lifetime(filter, [&](const Lifetime& life) {
    std::map<Index, Index>& changes = all[{life.block->core, life.tensor->buffer}];
    changes[life.first_cycle] += life.tensor->bytes;
    changes[life.last_cycle] -= life.tensor->bytes;
  });
  for (auto& [where, changes] : all) {
    std::erase_if(changes, [](const auto& change) { return change.second == 0; });
    for (Index held = 0; auto& [cycle, bytes] : changes) bytes = held += bytes;
  }
  return all;
}

}  // namespace tiksim::trace
