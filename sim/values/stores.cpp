#include "values/stores.hpp"

#include "values/floats.hpp"

namespace tiksim::values {

void Destination::write(Index offset, const std::byte* from, Index bytes) {
  std::byte* to = data_ + offset;
  if (atomic_ == Atomic::off) {
    std::memmove(to, from, bytes);
    return;
  }
  const DType type = isa::atomic_dtype(atomic_);
  const Index size = size_of(type);
  const Formula formula =
      std::array{Formula::add, Formula::max, Formula::min}[static_cast<std::size_t>(atomic_.op)];
  if (!is_float(type)) {
    for (Index at = 0; at < bytes; at += size) {
      const Index old = load_integer(to + at, type);
      const Index next = load_integer(from + at, type);
      store_bits(to + at,
                 formula == Formula::add   ? old + next
                 : formula == Formula::max ? std::max(old, next)
                                           : std::min(old, next),
                 size);
    }
    return;
  }
  for (Index at = 0; at < bytes; at += kBatchElements * size) {
    const Index count = std::min(kBatchElements, (bytes - at) / size);
    Batch<float> old_room;
    Batch<float> added_room;
    Batch<float> sums;
    const float* old = as_floats(to + at, type, count, old_room.data());
    const float* added = as_floats(from + at, type, count, added_room.data());
    simd().apply(formula, {old, added}, count, sums.data());
    note_events(sums.data(), count, type, context_, [&](Index i) {
      const double exact = double{old[i]} + added[i];
      return event_if_finite(exact, advanced(operand_, offset + at + i * size), exact);
    });
    simd().narrow(sums.data(), count, type, context_.saturates(), to + at);
  }
}

void fill_elements(std::byte* to, Index bytes, std::uint64_t bits, Index element_bytes) {
  std::uint64_t word = bits << (64 - 8 * element_bytes);
  for (Index width = 8 * element_bytes; width < 64; width *= 2) word |= word >> width;
  const std::array<std::uint64_t, 4> block{word, word, word, word};
  Index at = 0;
  for (; at + kBlockBytes <= bytes; at += kBlockBytes) store(to + at, block);
  if (at < bytes) std::memcpy(to + at, block.data(), bytes - at);
}

}  // namespace tiksim::values
