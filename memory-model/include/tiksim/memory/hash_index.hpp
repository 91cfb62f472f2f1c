#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace tiksim {

/// Adds a word to a hash. It is cheap on purpose: `HashIndex` scatters the result.
constexpr std::uint64_t hash_with(std::uint64_t hash, std::uint64_t word) {
  return std::rotl(hash, 11) + word;
}

/// Numbers items by their content, while the caller keeps the items in a list of its own. Unlike
/// std::unordered_map it needs no second copy of a key, no allocation for an item and no division.
class HashIndex {
 public:
  /// The number for which `is_it(number)` holds, and false. If there is none, the item gets the
  /// next number, which comes back with true.
  template <class IsIt>
  std::pair<std::uint32_t, bool> enter(std::uint64_t hash, const IsIt& is_it) {
    if (2 * size_ >= slots_.size()) grow();
    const auto print =
        static_cast<std::uint32_t>((hash ^ hash >> 29U) * 0x9E37'79B9'7F4A'7C15ULL >> 32U);
    for (std::size_t at = print;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.number == kNone) {
        slot = {print, static_cast<std::uint32_t>(size_++)};
        return {slot.number, true};
      }
      if (slot.print == print && is_it(slot.number)) return {slot.number, false};
    }
  }

  std::size_t size() const { return size_; }

 private:
  static constexpr std::uint32_t kNone = ~0U;

  struct Slot {
    std::uint32_t print = 0;
    std::uint32_t number = kNone;
  };

  [[gnu::noinline]] void grow() {
    const std::size_t size = std::max<std::size_t>(16, 2 * slots_.size());
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
      if (slot.number == kNone) continue;
      std::size_t at = slot.print;
      while (slots_[at & (size - 1)].number != kNone) ++at;
      slots_[at & (size - 1)] = slot;
    }
  }

  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace tiksim
