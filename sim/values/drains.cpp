// Values of tensor_mov and fixpipe, which convert accumulators on their way.
#include "values/floats.hpp"
#include "values/instructions.hpp"
#include "values/stores.hpp"

namespace tiksim::values {
namespace {

/// ReLU, then the scale, then one rounding.
struct Conversion {
  const Operand& dst;
  DType from;
  bool relu;
  bool scales;
  Context& context;

  bool is_a_copy() const { return !relu && !scales && from == dst.dtype; }

  /// Converts at most a batch, bound for `offset` in `dst`. `quantisation_of(i)` serves element i.
  template <class QuantisationOf>
  const std::byte* operator()(const std::byte* source, Index count, Index offset, RawBatch& room,
                              const QuantisationOf& quantisation_of) const {
    if (is_a_copy()) return source;
    const Index size = dst.element_bytes();
    Batch<float> widened;
    const float* floats = is_float(from) ? rectified(source, count, widened) : nullptr;

    if (floats != nullptr && !scales) {
      note_events(floats, count, dst.dtype, context, [&](Index i) {
        return event_if_finite(floats[i], advanced(dst, offset + i * size), floats[i]);
      });
      simd().narrow(floats, count, dst.dtype, context.saturates(), room.bytes());
      return room.bytes();
    }
    for (Index i = 0; i < count; ++i) {
      const Quantisation quantisation = scales ? quantisation_of(i) : Quantisation{};
      const double value = floats != nullptr ? floats[i] : integer_at(source, i, quantisation);
      store_bits(room.bytes() + i * size, finished(value, quantisation, offset + i * size), size);
    }
    return room.bytes();
  }

 private:
  const float* rectified(const std::byte* source, Index count, Batch<float>& room) const {
    const float* floats = as_floats(source, from, count, room.data());
    if (!relu) return floats;
    static constexpr std::array<float, kWidestVector> kZeros{};
    simd().apply(Formula::max, {floats, kZeros.data(), true}, count, room.data());
    return room.data();
  }

  double integer_at(const std::byte* source, Index i, const Quantisation& quantisation) const {
    std::int64_t value = load_integer(source + i * size_of(from), from);
    if (relu) value = std::max<std::int64_t>(value, 0);
    if (quantisation.pre_shift > 0) value = clamp_to(DType::i16, value >> quantisation.pre_shift);
    return static_cast<double>(value);
  }

  /// The scale has 11 bits, so the product is exact.
  std::uint64_t finished(double value, const Quantisation& quantisation, Index offset) const {
    const double exact = value * quantisation.scale;
    if (is_float(dst.dtype)) {
      const Rounded rounded = round_to_float(exact, dst.dtype, Round::none, context.saturates());
      if (rounded.overflowed && context.watches_numerics()) {
        context.note({advanced(dst, offset), exact});
      }
      return rounded.bits;
    }
    const std::int64_t whole = clamp_to(DType::i64, round_to_whole(exact, Round::none));
    if (!scales) return whole;
    return clamp_to(quantisation.is_signed ? DType::i8 : DType::u8,
                    std::clamp<std::int64_t>(whole, -256, 255) + quantisation.offset);
  }
};

/// A rectangle of one accumulator that lands as one run of bytes.
struct Patch {
  Index row, rows;
  Index col, cols;
  Index dst_offset;
};

template <class Visit>
void for_each_patch(const isa::Fixpipe& fix, const Visit& visit) {
  const FixpipeArgs& args = fix.args;
  const Index size = fix.dst.element_bytes();
  const bool row_major = args.layout == FixLayout::nd;
  const Index width = row_major ? kBatchElements : isa::fixpipe_group_width(args, fix.dst.dtype);
  for (Index col = 0; col < args.n_size; col += width) {
    const Index cols = std::min(width, args.n_size - col);
    const Index pitch = row_major ? fix.dst_stride : cols;
    const Index start = row_major ? col * size : col / width * fix.dst_stride * kBlockBytes;
    const Index rows = pitch == cols ? kBatchElements / cols : 1;
    for (Index row = 0; row < args.m_size; row += rows) {
      visit(Patch{row, std::min(rows, args.m_size - row), col, cols, start + row * pitch * size});
    }
  }
}

void gather(const std::byte* accumulator, Index size, Index src_stride, const Patch& patch,
            std::byte* to) {
  constexpr Index kUsualBytes = kFractalRows * sizeof(float);
  for (Index row = patch.row; row < patch.row + patch.rows; ++row) {
    for (Index col = patch.col; col < patch.col + patch.cols; col += kFractalRows) {
      const Index at = (col / kFractalRows * src_stride + row) * kFractalRows + col % kFractalRows;
      const Index bytes = std::min(kFractalRows, patch.col + patch.cols - col) * size;
      if (bytes == kUsualBytes) {
        std::memcpy(to, accumulator + at * size, kUsualBytes);
      } else {
        std::memcpy(to, accumulator + at * size, bytes);
      }
      to += bytes;
    }
  }
}

}  // namespace

void run(const isa::TensorMov& move, Context& context) {
  const auto& [dst, src, args] = move;
  std::array<float, kFractalRows> scales{};
  if (args.deqscale) scales.fill(float_of(*args.deqscale, DType::f16));
  if (args.deq_tensor) {
    simd().widen(context.data(args.deq_tensor), DType::f16, kFractalRows, scales.data());
  }
  const Conversion convert{dst, src.dtype, args.relu, args.deqscale || args.deq_tensor, context};

  const Index unit = args.block_mode == BlockMode::matrix ? kTileElements : kFractalRows;
  const Index bytes = unit * dst.element_bytes();
  const Index copies = args.block_mode == BlockMode::broadcast ? kFractalRows : 1;
  const auto offset_of = [&](const Operand& side, Index gap, Index burst, Index i) {
    const Index step = (side.buffer() == Buffer::L0C ? kTileElements : unit) * side.element_bytes();
    return (burst * move.args.burst_len + i) * step + burst * isa::gap_bytes(side, gap);
  };
  const std::byte* source = context.data(src);
  std::byte* target = context.data(dst);
  RawBatch room;
  for (Index burst = 0; burst < args.nburst; ++burst) {
    for (Index i = 0; i < args.burst_len; ++i) {
      const Index to = offset_of(dst, args.dst_stride, burst, i);
      const std::byte* results = convert(
          source + offset_of(src, args.src_stride, burst, i), unit, to, room,
          [&](Index element) { return Quantisation{.scale = scales[element % kFractalRows]}; });
      for (Index row = 0; row < copies; ++row)
        std::memcpy(target + to + row * bytes, results, bytes);
    }
  }
}

void run(const isa::Fixpipe& fix, Context& context) {
  const FixpipeArgs& args = fix.args;
  const Index in = fix.src.element_bytes();
  const Index out = fix.dst.element_bytes();
  const Conversion convert{fix.dst, fix.src.dtype, args.relu, args.quant || args.quant_tensor,
                           context};
  const std::byte* words = args.quant_tensor ? context.data(args.quant_tensor) : nullptr;
  const Quantisation shared = unpack_quant_word(args.quant.value_or(0));
  std::byte* target = context.data(fix.dst);
  Destination destination(fix.dst, fix.atomic, context);
  RawBatch gathered;
  RawBatch room;

  for (Index matrix = 0; matrix < args.nd_num; ++matrix) {
    const std::byte* accumulator =
        context.data(fix.src) + matrix * args.src_nd_stride * kTileElements * in;
    for_each_patch(fix, [&](const Patch& patch) {
      const auto quantisation_of = [&](Index i) {
        if (words == nullptr) return shared;
        return unpack_quant_word(load<std::uint64_t>(words + 8 * (patch.col + i % patch.cols)));
      };
      const Index count = patch.rows * patch.cols;
      const Index offset = matrix * args.dst_nd_stride * out + patch.dst_offset;
      if (convert.is_a_copy() && fix.atomic == Atomic::off) {
        return gather(accumulator, in, fix.src_stride, patch, target + offset);
      }
      gather(accumulator, in, fix.src_stride, patch, gathered.bytes());
      destination.write(offset, convert(gathered.bytes(), count, offset, room, quantisation_of),
                        count * out);
    });
  }
}

}  // namespace tiksim::values
