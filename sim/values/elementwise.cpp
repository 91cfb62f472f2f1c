// Values of the vector instructions that compute lane by lane.
#include "values/functions.hpp"
#include "values/instructions.hpp"
#include "values/lane_access.hpp"
#include "values/stores.hpp"

namespace tiksim::values {
namespace {

using enum Op;
using isa::reads_its_destination;
using isa::takes_two_sources;

/// A running accumulation reads what the repeat before it wrote.
Index repeats_at_once(const isa::Elementwise& vector) {
  const bool runs_on = takes_two_sources(vector.op) &&
                       (vector.dst.rep == 0 || vector.src1.rep == 0) &&
                       vector.dst.at.address() == vector.src1.at.address();
  return runs_on ? 1 : kMaxRepeat;
}

constexpr bool ends_with_relu(Op op) {
  return op == vaddrelu || op == vsubrelu || op == vmaddrelu || op == vadddeqrelu;
}

/// Nothing, for a function that is computed an element at a time.
std::optional<Formula> formula_for(Op op, DType type) {
  // clang-format off
  switch (op) {
    case vadd: case vadds:
    case vaddrelu:                     return Formula::add;
    case vsub: case vsubrelu:          return Formula::subtract;
    case vmul: case vmuls:
    case vlrelu: case vmaddrelu:       return Formula::multiply;
    case vdiv:                         return Formula::divide;
    case vmax: case vmaxs: case vrelu: return Formula::max;
    case vmin: case vmins:             return Formula::min;
    case vmla: case vmadd: case vaxpy: return Formula::multiply;
    case vexp:                         return Formula::exp;
    case vsqrt:                        return Formula::sqrt;
    case vabs:                         return Formula::abs;
    case vln: case vrec: case vrsqrt:  return std::nullopt;
    default:                           refuse_type(name_of(op), type);
  }
  // clang-format on
}

void compute(Op op, DType type, const FormulaInputs& in, Index count, float* results) {
  if (const auto formula = formula_for(op, type)) return simd().apply(*formula, in, count, results);
  std::transform(in.a, in.a + count, results,
                 op == vln    ? logarithm
                 : op == vrec ? reciprocal_estimate
                              : reciprocal_root_estimate);
}

/// The chip rounds a product to the destination's type before it adds, so a multiply-add is no
/// more exact than its two halves.
void add_to_products(const float* terms, Index count, DType type, bool saturates, float* products) {
  RawBatch rounded;
  Batch<float> room;
  simd().narrow(products, count, type, saturates, rounded.bytes());
  simd().apply(Formula::add, {as_floats(rounded.bytes(), type, count, room.data()), terms}, count,
               products);
}

/// Finite results need no report and no saturation, so whole repeats of them can go straight to
/// their place. Gives how many did.
Index run_plain_repeats(const isa::Elementwise& vector, Context& context) {
  const DType type = vector.dst.at.dtype;
  const auto is_plain = [=](const isa::VectorOperand& operand) {
    return operand.at.dtype == type && operand.blk == 1;
  };
  const bool two_sources = takes_two_sources(vector.op);
  if (type == DType::bf16 || !is_plain(vector.dst) || !is_plain(vector.src0) ||
      (two_sources && !is_plain(vector.src1)) || !vector.loop.all_lanes() ||
      reads_its_destination(vector.op) || ends_with_relu(vector.op) || vector.op == vlrelu) {
    return 0;
  }
  const std::optional<Formula> formula = formula_for(vector.op, type);
  if (!formula) return 0;

  alignas(64) std::array<std::byte, kRepeatBytes> scalar;
  if (!two_sources) {
    fill_elements(scalar.data(), kRepeatBytes,
                  isa::takes_scalar(vector.op) ? bits_of(vector.scalar, type) : 0, size_of(type));
  }
  return simd().apply_while_finite(*formula,
                                   {.type = type,
                                    .dst = context.data(vector.dst.at),
                                    .a = context.data(vector.src0.at),
                                    .b = two_sources ? context.data(vector.src1.at) : scalar.data(),
                                    .dst_step = vector.dst.rep * kBlockBytes,
                                    .a_step = vector.src0.rep * kBlockBytes,
                                    .b_step = two_sources ? vector.src1.rep * kBlockBytes : 0,
                                    .repeats = vector.loop.repeat});
}

/// What a result that came out too large, or as NaN, should have been.
double exact_result(Op op, double a, double b, double c, double result) {
  const auto by_size = [](double x, double y) { return std::abs(x) < std::abs(y); };
  // clang-format off
  switch (op) {
    case vadd: case vadds:
    case vaddrelu:                     return a + b;
    case vsub: case vsubrelu:          return a - b;
    case vmul: case vmuls:
    case vlrelu:                       return a * b;
    case vmaddrelu:                    return a * b + c;
    case vdiv:                         return a / b;
    case vmla: case vmadd: case vaxpy: return std::max(a * b, a * b + c, by_size);
    case vexp:                         return std::exp(a);
    case vrec:                         return 1 / a;
    default:                           return result;
  }
  // clang-format on
}

/// From repeat `done` on.
[[gnu::noinline]] void run_floats(const isa::Elementwise& vector, Index done, Context& context) {
  const Op op = vector.op;
  const bool two_sources = takes_two_sources(op);
  const LaneAccess dst(vector.dst, vector.loop, context);
  const LaneAccess src0(vector.src0, vector.loop, context);
  const LaneAccess src1(two_sources ? vector.src1 : vector.src0, vector.loop, context);
  const bool saturates = context.saturates();
  static constexpr std::array<float, kWidestVector> kZeros{};
  std::array<float, kWidestVector> scalar{};
  if (isa::takes_scalar(op)) scalar.fill(float_of(vector.scalar, src0.dtype()));

  struct {
    RawBatch raw;
    Batch<float> floats;
  } rooms[3];
  Batch<float> results;
  for_each_batch(
      vector.loop.repeat - done, dst.lanes(), repeats_at_once(vector),
      [&](Repeats repeats, Index count) {
        repeats.first += done;
        const auto read = [&](const LaneAccess& operand, auto& room) {
          return as_floats(operand.read(repeats, room.raw), operand.dtype(), count,
                           room.floats.data());
        };
        const float* a = read(src0, rooms[0]);
        FormulaInputs in{a, two_sources ? read(src1, rooms[1]) : scalar.data(), !two_sources};
        const float* c = reads_its_destination(op) ? read(dst, rooms[2]) : a;
        if (op == vmadd || op == vmaddrelu) std::swap(in.b, c);
        compute(op, dst.dtype(), in, count, results.data());
        if (reads_its_destination(op))
          add_to_products(c, count, dst.dtype(), saturates, results.data());
        if (ends_with_relu(op))
          simd().apply(Formula::max, {results.data(), kZeros.data(), true}, count, results.data());
        for (Index i = 0; op == vlrelu && i < count; ++i)
          results[i] = a[i] >= 0 ? a[i] : results[i];

        note_events(results.data(), count, dst.dtype(), context,
                    [&](Index i) -> std::optional<NumericEvent> {
                      const double b = in.b[two_sources ? i : 0];
                      if (!std::isfinite(a[i] + b + c[i])) return std::nullopt;
                      return NumericEvent{dst.element(repeats, i),
                                          exact_result(op, a[i], b, c[i], results[i])};
                    });
        dst.write(repeats, [&](std::byte* to) {
          simd().narrow(results.data(), count, dst.dtype(), saturates, to);
        });
      });
}

template <class T>
void compute_integers(const isa::Elementwise& vector, const std::byte* first,
                      const std::byte* second, Index count, std::byte* to) {
  using Wide = std::int64_t;
  const Wide scalar =
      vector.op == vrelu ? 0 : static_cast<T>(bits_of(vector.scalar, dtype_of<T>()));
  const auto each = [&](const auto& function) {
    for (Index at = 0; at < count * Index{sizeof(T)}; at += sizeof(T)) {
      const Wide b = second != nullptr ? load<T>(second + at) : scalar;
      store(to + at, static_cast<T>(function(Wide{load<T>(first + at)}, b)));
    }
  };
  constexpr Wide kSign = std::numeric_limits<T>::min();  // With all above it; 0 if unsigned.
  const Wide half = vector.round_en ? Wide{1} << scalar >> 1 : 0;
  // clang-format off
  switch (vector.op) {
    case vadd: case vadds:             return each([](Wide a, Wide b) { return a + b; });
    case vsub:                         return each([](Wide a, Wide b) { return a - b; });
    case vmul: case vmuls:             return each([](Wide a, Wide b) { return a * (b + 0ULL); });
    case vmax: case vmaxs: case vrelu: return each([](Wide a, Wide b) { return std::max(a, b); });
    case vmin: case vmins:             return each([](Wide a, Wide b) { return std::min(a, b); });
    case vaddrelu: return each([](Wide a, Wide b) { return std::max<T>(a + b, 0); });
    case vsubrelu: return each([](Wide a, Wide b) { return std::max<T>(a - b, 0); });
    case vabs:                         return each([](Wide a, Wide) { return std::abs(a); });
    case vand:                         return each([](Wide a, Wide b) { return a & b; });
    case vor:                          return each([](Wide a, Wide b) { return a | b; });
    case vnot:                         return each([](Wide a, Wide) { return ~a; });
    case vshl: return each([](Wide a, Wide b) { return (a << b & ~kSign) | (a & kSign); });
    case vshr: return each([=](Wide a, Wide b) { return (a + half) >> b; });
    default:   refuse_type(name_of(vector.op), dtype_of<T>());
  }
  // clang-format on
}

auto integer_loop(Op op, DType type) {
  // clang-format off
  switch (type) {
    case DType::i16: return &compute_integers<std::int16_t>;
    case DType::u16: return &compute_integers<std::uint16_t>;
    case DType::i32: return &compute_integers<std::int32_t>;
    case DType::u32: return &compute_integers<std::uint32_t>;
    default:         refuse_type(name_of(op), type);
  }
  // clang-format on
}

void run_integers(const isa::Elementwise& vector, Context& context) {
  const bool two_sources = takes_two_sources(vector.op);
  const LaneAccess dst(vector.dst, vector.loop, context);
  const LaneAccess src0(vector.src0, vector.loop, context);
  const LaneAccess src1(two_sources ? vector.src1 : vector.src0, vector.loop, context);
  const auto loop = integer_loop(vector.op, dst.dtype());
  RawBatch rooms[2];
  for_each_batch(
      vector.loop.repeat, dst.lanes(), repeats_at_once(vector), [&](Repeats repeats, Index count) {
        const std::byte* first = src0.read(repeats, rooms[0]);
        const std::byte* second = two_sources ? src1.read(repeats, rooms[1]) : nullptr;
        dst.write(repeats, [&](std::byte* to) { loop(vector, first, second, count, to); });
      });
}

/// The fused forms that end in an integer, or start from one. They round once, to nearest even.
void run_narrowing(const isa::Elementwise& vector, Context& context) {
  const LaneAccess dst(vector.dst, vector.loop, context);
  const LaneAccess src0(vector.src0, vector.loop, context);
  const LaneAccess src1(vector.src1, vector.loop, context);
  const Index size = size_of(dst.dtype());
  const double scale = vector.op == vadddeqrelu ? float_of(vector.scalar, DType::f16) : 1;
  const auto number = [type = src0.dtype()](const std::byte* from, Index i) -> double {
    from += i * size_of(type);
    return type == DType::f16 ? load<half>(from) : static_cast<double>(load_integer(from, type));
  };
  RawBatch rooms[2];
  for_each_batch(vector.loop.repeat, dst.lanes(), kMaxRepeat, [&](Repeats repeats, Index count) {
    const std::byte* first = src0.read(repeats, rooms[0]);
    const std::byte* second = src1.read(repeats, rooms[1]);
    dst.write(repeats, [&](std::byte* to) {
      for (Index i = 0; i < count; ++i) {
        const double a = number(first, i);
        const double b = number(second, i);
        const double exact = vector.op == vmulconv
                                 ? a * b
                                 : std::max(0.0, (vector.op == vsubrelu ? a - b : a + b) * scale);
        store_bits(to + i * size,
                   is_float(dst.dtype())
                       ? round_to_float(exact, dst.dtype(), Round::none, context.saturates()).bits
                       : clamp_to(dst.dtype(), round_to_whole(exact, Round::round)),
                   size);
      }
    });
  });
}

void copy_lanes(const isa::Elementwise& vector, Context& context) {
  const LaneAccess dst(vector.dst, vector.loop, context);
  const LaneAccess src(vector.src0, vector.loop, context);
  RawBatch room;
  for_each_batch(vector.loop.repeat, dst.lanes(), kMaxRepeat, [&](Repeats repeats, Index count) {
    const std::byte* from = src.read(repeats, room);
    dst.write(repeats,
              [&](std::byte* to) { std::memmove(to, from, count * size_of(dst.dtype())); });
  });
}

void duplicate(const isa::Elementwise& vector, Context& context) {
  const LaneAccess dst(vector.dst, vector.loop, context);
  const std::uint64_t bits = bits_of(vector.scalar, dst.dtype());
  const Index size = size_of(dst.dtype());
  for_each_batch(vector.loop.repeat, dst.lanes(), kMaxRepeat, [&](Repeats repeats, Index count) {
    dst.write(repeats, [&](std::byte* to) { fill_elements(to, count * size, bits, size); });
  });
}

}  // namespace

void run(const isa::Elementwise& vector, Context& context) {
  if (vector.op == vector_dup) return duplicate(vector, context);
  if (vector.op == vcopy) return copy_lanes(vector, context);
  if (vector.op == vadddeqrelu ||
      (vector.dst.at.element_bytes() == 1 && (ends_with_relu(vector.op) || vector.op == vmulconv)))
    return run_narrowing(vector, context);
  if (!is_float(vector.dst.at.dtype)) return run_integers(vector, context);
  const Index done = run_plain_repeats(vector, context);
  if (done < vector.loop.repeat) run_floats(vector, done, context);
}

}  // namespace tiksim::values
