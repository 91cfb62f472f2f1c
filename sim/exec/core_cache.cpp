#include "exec/core_cache.hpp"

namespace tiksim::exec {

std::shared_ptr<CoreCache> CoreCaches::borrow(CoreKind kind) {
  std::unique_lock lock(mutex_);
  std::vector<Slot>& slots = slots_[kind];
  const std::size_t free = std::ranges::find(slots, false, &Slot::is_lent) - slots.begin();
  if (free == slots.size()) slots.push_back({std::make_unique<CoreCache>(sites_)});
  slots[free].is_lent = true;
  CoreCache* const cache = slots[free].cache.get();
  lock.unlock();

  cache->calls.restart();
  std::ranges::fill(cache->cells.cells(), check::Cell{});
  return {cache, [this, &slots, free](CoreCache*) {
            const std::scoped_lock returning(mutex_);
            slots[free].is_lent = false;
          }};
}

}  // namespace tiksim::exec
