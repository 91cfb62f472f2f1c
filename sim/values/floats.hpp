// How floating-point operands become arrays of f32, and how results go back.
#pragma once

#include <array>
#include <cmath>
#include <optional>

#include "values/elements.hpp"
#include "values/execute.hpp"
#include "values/simd.hpp"

namespace tiksim::values {

/// Long operands are worked through in batches that stay in the host's first cache.
inline constexpr Index kBatchElements = 1024;

/// Room for one batch. It is left uninitialised.
template <class T>
struct alignas(64) Batch : std::array<T, kBatchElements> {
  std::byte* bytes() { return reinterpret_cast<std::byte*>(this->data()); }
};

/// Room for one batch of any element type.
using RawBatch = Batch<std::uint64_t>;

/// The elements as f32: where they are, or widened into `room`.
inline const float* as_floats(const std::byte* from, DType type, Index count, float* room) {
  if (type == DType::f32) return reinterpret_cast<const float*>(from);
  simd().widen(from, type, count, room);
  return room;
}

/// The element that lies `bytes` further on.
inline Operand advanced(Operand operand, Index bytes) {
  operand.offset += bytes;
  return operand;
}

/// Notes each result that will not be finite in `type`. `event_at(i)` describes it, or gives
/// nothing where an input was not finite either. Call it before the results overwrite the inputs.
template <class EventAt>
void note_events(const float* results, Index count, DType type, Context& context,
                 const EventAt& event_at) {
  const float limit = largest_rounding_finite(type);
  if (!context.watches_numerics() || !simd().any_beyond(results, count, limit)) return;
  for (Index i = 0; i < count; ++i) {
    if (std::abs(results[i]) <= limit) continue;
    const std::optional<NumericEvent> event = event_at(i);
    if (!event) continue;
    context.note(*event);
    if (!context.watches_numerics()) return;
  }
}

/// An event, if `inputs` (any one number that is finite just if they all are) is finite.
inline std::optional<NumericEvent> event_if_finite(double inputs, const Operand& element,
                                                   double exact) {
  if (!std::isfinite(inputs)) return std::nullopt;
  return NumericEvent{element, exact};
}

}  // namespace tiksim::values
