#include "exec/call_path.hpp"

namespace tiksim::exec {

SiteId CallPath::look_up(const Key& key, const check::Place& at) {
  const auto [entry, is_new] = known_.try_emplace(key);
  if (is_new) {
    entry->second = sites_.intern(frames_.back(), at);
    if (entry->second >= executions_.size()) executions_.resize(entry->second + 1);
  }
  return entry->second;
}

}  // namespace tiksim::exec
