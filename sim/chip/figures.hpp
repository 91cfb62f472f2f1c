#pragma once

#include <vector>

#include "tiksim/chips.hpp"

namespace tiksim {

/// Whether chip files list the operand types of `op`.
constexpr bool has_signatures(Op op) {
  return op != Op::data_move && op != Op::vconv && op != Op::mov_cmpmask && op < Op::scalar_read;
}

/// The paths that some instruction can take. A chip has those to which its file gives a pipe.
inline constexpr std::array kPaths = [] {
  using enum Buffer;
  return std::to_array<Path>({{GM, L1},
                              {GM, L0A},
                              {GM, L0B},
                              {GM, UB},
                              {UB, GM},
                              {L1, GM},
                              {L0C, GM},
                              {L1, L0A},
                              {L1, L0B},
                              {L1, UB},
                              {L1, BT},
                              {L1, FB},
                              {UB, UB},
                              {UB, L1},
                              {UB, L0C},
                              {L0C, UB},
                              {L0C, L1}});
}();

struct ChipFigures {
  std::vector<ChipFigure> listed;
};

}  // namespace tiksim
