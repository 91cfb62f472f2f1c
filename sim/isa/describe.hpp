// An instruction describes itself once: whether it is legal, what it touches, and which of the
// bytes that it reads each result depends on.
#pragma once

#include <functional>
#include <string>

#include "isa/footprint.hpp"
#include "isa/instruction.hpp"
#include "isa/vocabulary.hpp"
#include "tiksim/chip.hpp"
#include "tiksim/finding.hpp"

namespace tiksim::isa {

/// Thrown for an instruction that the hardware cannot run.
struct Illegal {
  Kind kind;
  std::string message;  ///< To follow the name of the call.
};

/// Results, and source bytes that they depend on. Both spans have the same outer level, and step
/// through it together; for a vector instruction it is the repeat. Strides may be negative.
struct Flow {
  enum class Form : std::uint8_t {
    each,    ///< The grids match: element i of a run comes from element i of the matching run.
    all,     ///< Every result depends on every source byte.
    packed,  ///< As `all`, for a byte of compare bits, which stays usable while one lane is.
    either,  ///< As `each`, if selector bits that are not known picked this source.
  };

  Form form;
  const Operand& dst;
  Span to;
  const Operand& src;
  Span from;
};

struct FlowQuery {
  std::function<void(const Flow&)> visit;
  /// The bytes at an operand, where values are computed. Only a select asks.
  std::function<const std::byte*(const Operand&)> peek = {};
};

/// Fills `footprint`, or throws `Illegal`.
void describe(const Instruction& instruction, const Chip& chip, Footprint& footprint,
              const Vocabulary& words = kDslVocabulary);

/// Visits the flows of a legal instruction. Results that no flow reaches are constants.
void trace_flows(const Instruction& instruction, const Chip& chip, const FlowQuery& query);

/// The operand that an instruction writes, if any.
Operand destination_of(const Instruction& instruction);

/// "x[3, 0..63]" or "x[3, 0]..[7, 63]": the elements that hold these addresses.
std::string element_text(const TensorInfo& tensor, Index base, ByteRange bytes);

}  // namespace tiksim::isa
