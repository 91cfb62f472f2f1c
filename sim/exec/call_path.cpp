#include "exec/call_path.hpp"

namespace tiksim::exec {

SiteId CallPath::site_of(check::Place at) {
  const Key key{at.file, at.call, std::uint64_t{frames_.back()} << 32U | at.line};
  auto& recent = recent_[Hash{}(key) >> (64 - kRecentBits)];
  if (recent.first == key) return recent.second;

  const auto [entry, is_new] = known_.try_emplace(key);
  if (is_new) {
    entry->second = sites_.intern(frames_.back(), at);
    if (entry->second >= executions_.size()) executions_.resize(entry->second + 1);
  }
  recent = *entry;
  return entry->second;
}

}  // namespace tiksim::exec
