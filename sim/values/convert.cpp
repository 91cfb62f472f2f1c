// Values of vconv.
#include "values/instructions.hpp"
#include "values/lane_access.hpp"

namespace tiksim::values {
namespace {

/// Converts one batch. Results may overwrite sources that are no narrower.
class Converter {
 public:
  Converter(const isa::Convert& convert, const LaneAccess& dst, Repeats repeats, Context& context)
      : convert_(convert),
        dst_(dst),
        repeats_(repeats),
        context_(context),
        from_(convert.src.at.dtype),
        to_(dst.dtype()),
        mode_(convert.round_mode),
        saturates_(context.saturates()) {}

  void operator()(const std::byte* source, Index count, std::byte* results) const {
    if (!is_float(from_) && size_of(from_) > 1) return from_integers(source, count, results);
    Batch<float> room;
    const float* values = as_floats(source, from_, count, room.data());
    const bool nearest = mode_ == Round::none || mode_ == Round::round;
    if (is_float(to_) && to_ != from_ && (nearest || to_ == DType::f32)) {
      note_events(values, count, to_, context_, [&](Index i) {
        return event_if_finite(values[i], dst_.element(repeats_, i), values[i]);
      });
      return simd().narrow(values, count, to_, saturates_, results);
    }
    const bool to_whole = !is_float(to_) || to_ == from_;
    for (Index i = 0; i < count; ++i) {
      put(to_whole ? round_to_whole(values[i], mode_) : values[i], mode_, i, results);
    }
  }

 private:
  void from_integers(const std::byte* source, Index count, std::byte* results) const {
    const double scale = float_of(convert_.deqscale.value_or(1), DType::f16);
    for (Index i = 0; i < count; ++i) {
      const std::int64_t value = load_integer(source + i * size_of(from_), from_);
      if (convert_.deqscale) {
        put(static_cast<double>(value) * scale, Round::none, i, results);
      } else {
        put(value, mode_, i, results);
      }
    }
  }

  template <class Number>
  void put(Number value, Round mode, Index i, std::byte* results) const {
    const Index size = size_of(to_);
    if (!is_float(to_)) return store_bits(results + i * size, clamp_to(to_, value), size);
    const Rounded rounded = round_to_float(value, to_, mode, saturates_);
    if (rounded.overflowed && context_.watches_numerics()) {
      context_.note({dst_.element(repeats_, i), static_cast<double>(value)});
    }
    store_bits(results + i * size, rounded.bits, size);
  }

  const isa::Convert& convert_;
  const LaneAccess& dst_;
  Repeats repeats_;
  Context& context_;
  DType from_, to_;
  Round mode_;
  bool saturates_;
};

/// Between f16 and i4.
void convert_pairs(const isa::Convert& convert, Context& context) {
  const isa::Convert bytes = isa::in_pairs(convert);
  const LaneAccess dst(bytes.dst, bytes.loop, context);
  const LaneAccess src(bytes.src, bytes.loop, context);
  RawBatch room;
  for_each_batch(bytes.loop.repeat, dst.lanes(), kMaxRepeat, [&](Repeats repeats, Index pairs) {
    const std::byte* from = src.read(repeats, room);
    const auto narrowed = [&](Index i) {
      const double whole = round_to_whole(load<half>(from + 2 * i), convert.round_mode);
      return static_cast<std::byte>(std::clamp<Index>(clamp_to(DType::i8, whole), -8, 7) & 15);
    };
    dst.write(repeats, [&](std::byte* to) {
      if (convert.dst.at.dtype == DType::i4) {
        for (Index i = 0; i < pairs; ++i) to[i] = narrowed(2 * i) | narrowed(2 * i + 1) << 4U;
      } else {
        for (Index i = 0; i < 2 * pairs; ++i) store(to + 2 * i, half(load_half_byte(from, i)));
      }
    });
  });
}

}  // namespace

void run(const isa::Convert& convert, Context& context) {
  if (convert.dst.at.dtype == DType::i4 || convert.src.at.dtype == DType::i4)
    return convert_pairs(convert, context);
  const LaneAccess dst(convert.dst, convert.loop, context);
  const LaneAccess src(convert.src, convert.loop, context);
  RawBatch room;
  for_each_batch(convert.loop.repeat, dst.lanes(), kMaxRepeat, [&](Repeats repeats, Index count) {
    const std::byte* source = src.read(repeats, room);
    const Converter converter(convert, dst, repeats, context);
    dst.write(repeats, [&](std::byte* results) { converter(source, count, results); });
  });
}

}  // namespace tiksim::values
