#include "tiksim/memory/allocator.hpp"

#include <algorithm>
#include <numeric>

namespace tiksim {

Index Allocator::allocate(Index bytes, Index alignment) {
  Index address = round_up(floor(), alignment);
  for (const Taken& taken : taken_) {
    if (address + bytes <= taken.bytes.begin) break;
    address = std::max(address, round_up(taken.bytes.end, alignment));
  }
  take({{address, address + bytes}, false});
  for (Loop& loop : loops_) {
    loop.sizes[loop.copy] = std::max(loop.sizes[loop.copy], address + bytes - loop.floor);
  }
  return address;
}

void Allocator::place(ByteRange bytes) { take({bytes, true}); }

void Allocator::take(Taken taken) {
  const auto begin = [](const Taken& other) { return other.bytes.begin; };
  taken_.insert(std::ranges::upper_bound(taken_, taken.bytes.begin, {}, begin), taken);
  peak_ = std::max(peak_, taken.bytes.end);
}

void Allocator::release(ByteRange bytes) {
  const auto found = std::ranges::find(taken_, bytes, &Taken::bytes);
  if (found != taken_.end()) taken_.erase(found);
}

void Allocator::open_loop(Index copies) {
  Index base = floor();
  for (const Taken& taken : taken_) {
    if (!taken.placed) base = std::max(base, taken.bytes.end);
  }
  loops_.push_back({base, std::vector<Index>(copies)});
}

void Allocator::begin_iteration(Index iteration) {
  Loop& loop = loops_.back();
  loop.copy = iteration % std::ssize(loop.sizes);
  loop.floor = std::accumulate(loop.sizes.begin(), loop.sizes.begin() + loop.copy, loop.base);
}

void Allocator::close_loop() { loops_.pop_back(); }

}  // namespace tiksim
