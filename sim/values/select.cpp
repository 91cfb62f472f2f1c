// Values of the comparisons and of vsel.
#include <cmath>
#include <functional>

#include "values/instructions.hpp"
#include "values/lane_access.hpp"
#include "values/stores.hpp"

namespace tiksim::values {
namespace {

/// The chip's `ne` is false for these, unlike C++'s.
bool both_nan(float x, float y) { return std::isnan(x) && std::isnan(y); }

void compare_floats(Compare how, const float* a, const float* b, Index count, bool* results) {
  const auto each = [&](auto holds) { std::transform(a, a + count, b, results, holds); };
  // clang-format off
  switch (how) {
    case Compare::lt: return each(std::less{});
    case Compare::gt: return each(std::greater{});
    case Compare::le: return each(std::less_equal{});
    case Compare::ge: return each(std::greater_equal{});
    case Compare::eq: return each(std::equal_to{});
    case Compare::ne: return each([](float x, float y) { return x != y && !both_nan(x, y); });
  }
  // clang-format on
}

/// Gives the first place at which `ne` met two NaNs, or `count`.
Index compare_batch(Compare how, DType type, const std::byte* a, const std::byte* b, Index count,
                    bool* results) {
  if (is_float(type)) {
    Batch<float> rooms[2];
    const float* x = as_floats(a, type, count, rooms[0].data());
    const float* y = as_floats(b, type, count, rooms[1].data());
    compare_floats(how, x, y, count, results);
    return how == Compare::ne ? std::mismatch(x, x + count, y, std::not_fn(both_nan)).first - x
                              : count;
  }
  const Index size = size_of(type);  // Integers compare only for equality.
  for (Index i = 0; i < count; ++i) {
    results[i] = load_integer(a + i * size, type) == load_integer(b + i * size, type);
  }
  return count;
}

/// `bits` moves on by `step` bytes a repeat.
template <class Word>
void pick(const std::byte* bits, Index step, const LaneList& lanes, Index repeats,
          const std::byte* a, const std::byte* b, std::byte* to) {
  Index at = 0;
  for (Index repeat = 0; repeat < repeats; ++repeat) {
    for (const unsigned lane : lanes) {
      const Word take_a = -(std::to_integer<Word>(bits[repeat * step + lane / 8]) >> lane % 8 & 1U);
      store<Word>(to + at, (load<Word>(a + at) & take_a) | (load<Word>(b + at) & ~take_a));
      at += sizeof(Word);
    }
  }
}

}  // namespace

void run(const isa::Comparison& compare, Context& context) {
  const isa::VectorLoop& loop = compare.loop;
  const LaneAccess src0(compare.src0, loop, context);
  const LaneAccess src1(compare.src1 ? compare.src1 : compare.src0, loop, context);
  const LaneList lanes(loop.enabled);
  const Index bytes = compare.op == Op::vcmp ? 16 : loop.lanes / 8;
  std::byte* target = context.data(compare.dst);
  RawBatch rooms[2];
  Batch<bool> results;
  if (!compare.src1) {
    const Index size = size_of(src0.dtype());
    fill_elements(rooms[1].bytes(), kBatchElements * size, bits_of(compare.scalar, src0.dtype()),
                  size);
  }

  for_each_batch(loop.repeat, src0.lanes(), kMaxRepeat, [&](Repeats repeats, Index count) {
    const Index nans = compare_batch(compare.how, src0.dtype(), src0.read(repeats, rooms[0]),
                                     compare.src1 ? src1.read(repeats, rooms[1]) : rooms[1].bytes(),
                                     count, results.data());
    if (nans < count) context.note({src0.element(repeats, nans), NAN});
    const bool* result = results.data();
    for (Index repeat = repeats.first; repeat < repeats.first + repeats.count; ++repeat) {
      __uint128_t bits = 0;
      for (const unsigned lane : lanes) bits |= static_cast<__uint128_t>(*result++) << lane;
      std::memcpy(target + repeat * bytes, &bits, bytes);
    }
  });
}

void run(const isa::Select& select, Context& context) {
  const isa::VectorLoop& loop = select.loop;
  const LaneAccess dst(select.dst, loop, context);
  const LaneAccess src0(select.src0, loop, context);
  const LaneAccess src1(select.src1 ? select.src1 : select.src0, loop, context);
  const LaneList lanes(loop.enabled);
  const Index size = size_of(dst.dtype());
  if (size != 2 && size != 4) refuse_type("vsel", dst.dtype());
  const auto pick_words = size == 2 ? pick<std::uint16_t> : pick<std::uint32_t>;
  const Index step = select.sel.buffer() == Buffer::UB ? loop.lanes / 8 : 0;
  const std::byte* bits = context.data(select.sel);

  RawBatch rooms[2];
  if (!select.src1) {
    fill_elements(rooms[1].bytes(), std::min(kBatchElements, loop.repeat * dst.lanes()) * size,
                  bits_of(select.scalar, dst.dtype()), size);
  }
  for_each_batch(loop.repeat, dst.lanes(), kMaxRepeat, [&](Repeats repeats, Index) {
    const std::byte* a = src0.read(repeats, rooms[0]);
    const std::byte* b = select.src1 ? src1.read(repeats, rooms[1]) : rooms[1].bytes();
    dst.write(repeats, [&](std::byte* to) {
      pick_words(bits + repeats.first * step, step, lanes, repeats.count, a, b, to);
    });
  });
}

}  // namespace tiksim::values
