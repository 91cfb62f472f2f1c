// The bytes that a vector instruction's operands cover, repeat by repeat.
#pragma once

#include <boost/container/small_vector.hpp>

#include "isa/describer.hpp"

namespace tiksim::isa {

/// One operand. The outer level of each span is the repeat.
struct Walk {  // NOLINT(bugprone-exception-escape): Boost does not mark its move as noexcept
  Named named;
  Index blk = 1;
  boost::container::small_vector<Span, 3> spans = {};
};

/// Checks the mask and the repeat count. False where the instruction does nothing.
bool check_loop(const VectorLoop& loop, Describer& d);

/// Checks the operand's alignment and strides, and gives its enabled lanes.
Walk walk_lanes(std::string_view role, const VectorOperand& operand, const VectorLoop& loop,
                Index max_blk, Index max_rep, Describer& d);

/// The same for the destination, whose lanes it also adds to the footprint.
Walk write_lanes(const VectorOperand& dst, const VectorLoop& loop, Index max_blk, Describer& d,
                 Index max_rep = kMax8);
/// For a destination of several blocks.
void require_block_stride(Index dst_blk, Describer& d);

void add_accesses(const Walk& walk, Use use, Describer& d);

/// Inside a repeat the two must be identical or disjoint, and no repeat may read what an earlier
/// one wrote; but a running accumulation does just that.
void check_overlap(const Walk& dst, const Walk& src, Describer& d, bool may_accumulate = false);

/// Lane for lane.
void flow_lanes(const VectorOperand& dst, const VectorOperand& src, const VectorLoop& loop,
                Describer& d, Flow::Form form = Flow::Form::each);

/// Lanes [first, first + count) of every repeat, which lie in one block.
inline Span lane_span(const VectorOperand& operand, Index first, Index count, Index repeat) {
  return {operand.at.address() + operand.offset(0, first),
          count * operand.at.element_bytes(),
          1,
          0,
          repeat,
          operand.rep * kBlockBytes};
}

}  // namespace tiksim::isa
