#include "sim/values/rig.hpp"

#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "isa/describe.hpp"
#include "values/simd.hpp"

namespace tiksim::test {
namespace {

Real to_whole(Real value, Round mode) {
  const Real cut = std::trunc(value);
  // clang-format off
  switch (mode) {
    case Round::floor:     return std::floor(value);
    case Round::ceil:      return std::ceil(value);
    case Round::away_zero: return std::round(value);
    case Round::to_zero:   return cut;
    case Round::odd:       return cut == value || std::fmod(cut, 2) != 0 ? cut : cut + std::copysign(1, value);
    default:               return std::nearbyint(value);
  }
  // clang-format on
}

struct FloatFormat {
  int digits;
  int most_exponent;

  explicit FloatFormat(DType type)
      : digits(type == DType::f32 ? 24 : (type == DType::f16 ? 11 : 8)),
        most_exponent(type == DType::f16 ? 15 : 127) {}

  Real largest() const { return std::ldexp(2 - std::ldexp(1.0L, 1 - digits), most_exponent); }

  /// As if the exponent had no upper bound.
  Real round(Real value, Round mode) const {
    if (value == 0 || !std::isfinite(value)) return value;
    const int unit = std::max(std::ilogb(value), 1 - most_exponent) + 1 - digits;
    return std::ldexp(to_whole(std::ldexp(value, -unit), mode), unit);
  }
};

/// Twice a buffer's worth, made once, of which each operand takes a stretch.
const std::vector<std::byte>& pool_of(DType type, Rig::Values values) {
  static std::map<std::pair<DType, Rig::Values>, std::vector<std::byte>> pools;
  std::vector<std::byte>& pool = pools[{type, values}];
  if (!pool.empty()) return pool;
  pool.resize(2 * Rig::kBytes);
  std::mt19937_64 random(static_cast<unsigned>(type));
  const std::array<Real, 8> specials{0.0, -0.0, HUGE_VAL, -HUGE_VAL, NAN, 1, 0.5, -2.5};
  for (Index at = 0; at < std::ssize(pool); at += size_of(type)) {
    const bool wild = values == Rig::Values::wild;
    const auto bits = static_cast<std::int64_t>(random()) >> (is_float(type) ? 0 : random() % 64);
    std::memcpy(&pool[at], &bits, size_of(type));
    if (!is_float(type) || (wild && random() % 2 == 0)) continue;
    const Real near_one = std::ldexp(static_cast<Real>(bits), -62);
    const bool special = wild && random() % 8 == 0;
    encode(special ? specials[random() % 8] : rounded(near_one, type), type, &pool[at]);
  }
  return pool;
}

}  // namespace

void on_every_target(const std::function<void()>& body) {
  const values::Simd* previous = nullptr;
  for (std::int64_t rest = hwy::SupportedTargets(); rest != 0; rest &= rest - 1) {
    hwy::SetSupportedTargetsForTest(rest);
    if (std::exchange(previous, &values::simd()) == &values::simd()) continue;
    SCOPED_TRACE(testing::Message() << "at best " << hwy::TargetName(rest & -rest));
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

Real rounded(Real value, DType type, Round mode, bool saturates) {
  if (std::isnan(value)) return is_float(type) && !saturates ? NAN : 0;
  if (!is_float(type)) {
    return with_type(type, [&]<class T>(T) {
      using Limits = std::numeric_limits<T>;
      return std::clamp<Real>(to_whole(value, mode), Limits::min(), Limits::max());
    });
  }
  const FloatFormat format(type);
  const Real result = format.round(value, mode);
  if (std::abs(result) <= format.largest()) return result;
  const bool inwards = mode == Round::to_zero || mode == Round::odd ||
                       mode == (value > 0 ? Round::floor : Round::ceil);
  const bool stays_finite = saturates || (inwards && std::isfinite(value));
  return std::copysign(stays_finite ? format.largest() : HUGE_VALL, value);
}

Real decode(const std::byte* from, DType type) {
  return with_type(type, [&]<class T>(T element) -> Real {
    std::memcpy(static_cast<void*>(&element), from, sizeof(T));
    return element;
  });
}

void encode(Real value, DType type, std::byte* to) {
  with_type(type, [&]<class T>(T) {
    const auto element = static_cast<T>(value);
    std::memcpy(to, &element, sizeof(T));
  });
}

Rig::Rig(const Chip& chip, unsigned seed) : chip_(chip), random_(seed) {}

Index Rig::pick(Index least, Index most) {
  return least + static_cast<Index>(random_() % (most - least + 1));
}

Rig::Memory& Rig::memory(Buffer buffer) {
  Memory& found = memories_[buffer];
  if (found.before.empty()) {
    found.tensor = {
        .name = "t", .buffer = buffer, .dtype = DType::u8, .shape = {kBytes}, .bytes = kBytes};
    found.before = found.expected = std::vector<std::byte>(kBytes);
    found.read = found.written = std::vector<char>(kBytes);
  }
  return found;
}

Operand Rig::operand(Buffer buffer, DType type, Index offset, Values values) {
  Memory& place = memory(buffer);
  std::memcpy(&place.before[offset], &pool_of(type, values)[8 * pick(0, kBytes / 8)],
              kBytes - offset);
  place.expected = place.before;
  return {.tensor = &place.tensor, .offset = offset, .dtype = type};
}

void Rig::set(const Operand& operand, const std::vector<Real>& values) {
  Memory& place = memory(operand.buffer());
  for (Index i = 0; i < std::ssize(values); ++i) {
    encode(values[i], operand.dtype,
           &place.before.at(operand.offset + i * operand.element_bytes()));
  }
  place.expected = place.before;
}

std::byte* Rig::touch(const Operand& operand, Index element, Index count, bool writes) {
  Memory& place = memory(operand.buffer());
  const Index at = operand.offset + element * operand.element_bytes();
  const Index bytes = count * operand.element_bytes();
  if (at < 0 || at + bytes > kBytes) throw std::out_of_range("the model left its buffer");
  std::memset(&(writes ? place.written : place.read)[at], 1, bytes);
  return &place.expected[at];
}

Real Rig::get(const Operand& operand, Index element) {
  const Real value = decode(touch(operand, element, 1, false), operand.dtype);
  inputs_finite_ = inputs_finite_ && std::isfinite(value);
  return value;
}

void Rig::put(const Operand& operand, Index element, Real value, Round mode) {
  const DType type = operand.dtype;
  encode(rounded(value, type, mode, chip_.saturates), type, touch(operand, element, 1, true));
  if (is_float(type) && inputs_finite_) {
    const FloatFormat format(type);
    const bool fits = std::abs(format.round(value, mode)) <= format.largest();
    if (!fits) expected_events_.push_back(operand.offset + element * size_of(type));
  }
  inputs_finite_ = true;
}

std::uint64_t Rig::get_bits(const Operand& operand, Index element) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, touch(operand, element, 1, false), operand.element_bytes());
  return bits;
}

void Rig::put_bits(const Operand& operand, Index element, std::uint64_t bits) {
  std::memcpy(touch(operand, element, 1, true), &bits, operand.element_bytes());
}

void Rig::copy(const Operand& dst, Index to, const Operand& src, Index from, Index count) {
  std::memmove(touch(dst, to, count, true), touch(src, from, count, false),
               count * dst.element_bytes());
}

void Rig::check(const isa::Instruction& instruction, bool with_events) {
  isa::Footprint footprint;
  try {
    isa::describe(instruction, chip_, footprint);
  } catch (const isa::Illegal& illegal) {
    FAIL() << illegal.message;
  }
  std::vector<isa::Access> clobbers;
  for (auto& [buffer, place] : memories_) {
    std::vector<char> read(kBytes);
    std::vector<char> written(kBytes);
    for (const isa::Access& access : footprint.accesses) {
      if (access.operand.buffer() != buffer) continue;
      if (access.use == isa::Use::clobber) clobbers.push_back(access);
      access.span.for_each_run([&](ByteRange run) {
        const bool adds = access.use == isa::Use::add;
        if (adds || access.use == isa::Use::read) std::memset(&read[run.begin], 1, run.size());
        if (adds || access.use == isa::Use::write) std::memset(&written[run.begin], 1, run.size());
      });
    }
    ASSERT_EQ(std::memcmp(read.data(), place.read.data(), kBytes), 0)
        << "reads of " << name_of(buffer);
    ASSERT_EQ(std::memcmp(written.data(), place.written.data(), kBytes), 0)
        << "writes to " << name_of(buffer);
  }

  on_every_target([&] {
    run(instruction);
    for (const isa::Access& access : clobbers) {
      Memory& place = memory(access.operand.buffer());
      access.span.for_each_run([&](ByteRange run) {
        std::memcpy(&place.actual[run.begin], &place.expected[run.begin], run.size());
      });
    }
    for (const auto& [buffer, place] : memories_) {
      if (std::memcmp(place.actual.data(), place.expected.data(), kBytes) == 0) continue;
      const auto [actual, expected] = std::ranges::mismatch(place.actual, place.expected);
      FAIL() << fmt::format("{} byte {} is {:#x}, not {:#x}", name_of(buffer),
                            actual - place.actual.begin(), int(*actual), int(*expected));
    }
    std::vector<Index> noted;
    noted.reserve(events_.size());
    for (const values::NumericEvent& event : events_) noted.push_back(event.element.offset);
    if (!with_events) return;
    ASSERT_EQ(noted, expected_events_);
  });
}

void Rig::run(const isa::Instruction& instruction) {
  for (auto& [buffer, place] : memories_) place.actual = place.before;
  events_.clear();
  values::execute(instruction, *this);
}

Real Rig::result(const Operand& operand, Index element) {
  return decode(data(operand) + element * operand.element_bytes(), operand.dtype);
}

std::byte* Rig::data(const Operand& operand) {
  return &memory(operand.buffer()).actual[operand.offset];
}

const Chip& first_generation() {
  static const Chip chip = load_chip("910a");
  return chip;
}

const Chip& second_generation() {
  static const Chip chip = load_chip("910b3");
  return chip;
}

void for_each_signature(Op op, int trials,
                        const std::function<void(Rig&, const Chip::Signature&)>& body) {
  unsigned seed = 1000 * static_cast<unsigned>(op);
  ASSERT_TRUE(first_generation().has(op) || second_generation().has(op));
  for (const Chip* chip : {&first_generation(), &second_generation()}) {
    for (const Chip::Signature& types : chip->signatures[op]) {
      if (types.src0 == DType::i4) continue;  // The model has no half bytes.
      for (int trial = 0; trial < trials && !testing::Test::HasFailure(); ++trial) {
        SCOPED_TRACE(fmt::format("{} of {} to {} on {}, seed {}", name_of(op), name_of(types.src0),
                                 name_of(types.dst), chip->name, ++seed));
        Rig rig(*chip, seed);
        body(rig, types);
      }
    }
  }
}

}  // namespace tiksim::test
