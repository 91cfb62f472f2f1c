// A core's buffers, and a plain scalar model's view of them. A test works out an instruction's
// results with `get` and `put`; `check` then holds the simulator to them on every SIMD target.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "tiksim/chips.hpp"
#include "values/execute.hpp"

namespace tiksim::test {

/// Holds every element exactly, an i64 too.
using Real = long double;

/// Runs `body` on each SIMD target that was compiled and that this CPU has.
void on_every_target(const std::function<void()>& body);

/// The nearest value of `type` in the direction of `mode`. Integers saturate.
Real rounded(Real value, DType type, Round mode = Round::none, bool saturates = false);

Real decode(const std::byte* from, DType type);
void encode(Real value, DType type, std::byte* to);

class Rig : public values::Context {
 public:
  static constexpr Index kBytes = 48 * 1024;

  Rig(const Chip& chip, unsigned seed);

  const Chip& chip() const { return chip_; }
  Index pick(Index least, Index most);
  bool coin() { return pick(0, 1) == 1; }
  template <class T>
  T one_of(const std::vector<T>& choices) {
    return choices[pick(0, std::ssize(choices) - 1)];
  }

  /// `wild` floats cover every exponent, and hold zeros, infinities and NaN. `tame` ones are
  /// near 1.
  enum class Values : std::uint8_t { tame, wild };

  /// An operand at `offset`, with random elements from there to the end of the buffer.
  Operand operand(Buffer buffer, DType type, Index offset = 0, Values values = Values::tame);

  /// Sets inputs, from element 0.
  void set(const Operand& operand, const std::vector<Real>& values);

  // The model's accesses, by element. `put` rounds, and expects a numeric event where the result
  // is not finite though all that was read since the last `put` was.
  Real get(const Operand& operand, Index element);
  void put(const Operand& operand, Index element, Real value, Round mode = Round::none);
  std::uint64_t get_bits(const Operand& operand, Index element);
  void put_bits(const Operand& operand, Index element, std::uint64_t bits);
  void copy(const Operand& dst, Index to, const Operand& src, Index from, Index count = 1);

  /// The model and the footprint must agree on the bytes, and the simulator on their values.
  void check(const isa::Instruction& instruction, bool with_events = true);

  /// Runs the instruction alone, for `result` and `events`.
  void run(const isa::Instruction& instruction);
  Real result(const Operand& operand, Index element);
  const std::vector<values::NumericEvent>& events() const { return events_; }

  std::byte* data(const Operand& operand) override;
  bool saturates() const override { return chip_.saturates; }
  bool watches_numerics() const override { return true; }
  void note(const values::NumericEvent& event) override { events_.push_back(event); }

 private:
  struct Memory {
    TensorInfo tensor;
    std::vector<std::byte> before, expected, actual;
    std::vector<char> read, written;
  };

  Memory& memory(Buffer buffer);
  std::byte* touch(const Operand& operand, Index element, Index count, bool writes);

  const Chip& chip_;
  std::mt19937 random_;
  std::map<Buffer, Memory> memories_;
  bool inputs_finite_ = true;
  std::vector<Index> expected_events_;
  std::vector<values::NumericEvent> events_;
};

const Chip& first_generation();
const Chip& second_generation();

/// Calls `body` with a fresh rig, `trials` times for each generation that has `op` and each of its
/// type signatures.
void for_each_signature(Op op, int trials,
                        const std::function<void(Rig&, const Chip::Signature&)>& body);

}  // namespace tiksim::test
