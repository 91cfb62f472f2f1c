// Follows undefined bytes through copies and arithmetic.
#pragma once

#include "check/origins.hpp"
#include "isa/describe.hpp"

namespace tiksim::check {

/// The tags of every buffer that a core reaches, by address in an operand's buffer.
class TagStore {
 public:
  virtual ~TagStore() = default;

  virtual Tag worst(const Operand& operand, const Span& span) = 0;
  virtual void find_undefined(const Operand& operand, ByteRange range,
                              std::vector<TaggedRange>& found) = 0;
  virtual void assign(const Operand& operand, const Span& span, Tag tag) = 0;
  /// The bytes at an operand, or null where they were not computed.
  virtual const std::byte* peek(const Operand& operand) = 0;
};

struct Tagging {
  const isa::Instruction& instruction;
  const isa::Footprint& footprint;
  const Where& where;
  Tag sources;  ///< The worst among the bytes that the instruction reads.
  Tag clean;    ///< For results that depend on no undefined byte.
};

/// Tags what an instruction writes. Call it before the values change.
void tag_results(const Tagging& tagging, const Chip& chip, Origins& origins, TagStore& tags);

}  // namespace tiksim::check
