// The arithmetic of every instruction, on real bytes.
#pragma once

#include <cstddef>

#include "isa/instruction.hpp"

namespace tiksim::values {

/// A floating-point overflow or NaN from finite inputs.
struct NumericEvent {
  Operand element;  ///< The result, at its own offset.
  double exact;     ///< The value before rounding; NaN for an invalid operation.
};

/// The core that an instruction runs on, as its arithmetic sees it.
class Context {
 public:
  virtual ~Context() = default;

  /// The byte at which `operand` starts.
  virtual std::byte* data(const Operand& operand) = 0;
  /// Overflow gives the largest finite value, and NaN becomes 0.
  virtual bool saturates() const = 0;
  /// While this holds, `note` wants every event, in the order of the results.
  virtual bool watches_numerics() const = 0;
  virtual void note(const NumericEvent& event) = 0;
};

/// Runs an instruction that is legal and within bounds. It touches no byte outside its footprint.
/// Scalar reads and synchronisation do nothing here.
void execute(const isa::Instruction& instruction, Context& context);

/// The list that each result of a merge comes from, given the bytes of its lists.
std::vector<std::uint8_t> merge_order(const isa::Merge& merge,
                                      const std::array<const std::byte*, 4>& lists);

/// Rounds to nearest even, for generated inputs.
void narrow_floats(const float* from, Index count, DType type, std::byte* to);

}  // namespace tiksim::values
