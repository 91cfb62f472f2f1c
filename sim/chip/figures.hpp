#pragma once

#include <vector>

#include "tiksim/chips.hpp"
#include "tiksim/memory/ub_banks.hpp"

namespace tiksim {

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

// docs/chips.md explains each figure. Times are in core cycles, and rates in bytes a cycle.

struct PathFigures {
  double rate = 1;    ///< Of one core. To or from GM: when L2 has the data.
  Index latency = 0;  ///< From the last byte's leaving to its landing.
};

struct ControlFigures {
  Index launch = 0;
  Index dispatch = 0;  ///< Between the starts of successive cores.
  Index block_start = 0;
  Index issue = 0;
  Index transfer_issue = 0;
  Index queue_depth = 1;
  Index ub_access = 0;  ///< By the scalar unit.
  Index gm_access = 0;
  Index flag = 0;
  Index cross_core_flag = 0;
  Index block_barrier = 0;
};

struct VectorFigures {
  struct Cost {
    Index repeat_16 = 1;  ///< Cycles a repeat, for elements of up to 16 bits.
    Index repeat_32 = 1;
    Index latency = 0;
  };

  PerOp<Cost> costs;
  Index min_cycles = 0;
  Index mask_cycles = 0;
  UbBanks banks;
  /// Each of these also takes the latency of its class.
  double gather_elements = 5;
  double gather_block_bytes = 84;
  double sort_elements = 2;
};

struct CubeFigures {
  PerDType<Index> depth;  ///< The k of one 16 x 16 step.
  Index overhead = 0;
  Index latency = 0;
  double fix_elements = 1;  ///< A cycle.
  Index fix_min_cycles = 0;
};

struct TransferFigures {
  Index overhead = 0;    ///< Of a copy on chip.
  Index min_cycles = 0;  ///< Of a transfer to or from GM.
  Index load3d_latency = 0;
  double nd2nz_rate = 1;
  double miss_share = 1;  ///< Of a path's rate, for reads from HBM.
  double hit_request = 0;
  double miss_request = 0;
  double l1_conflict = 0;
  bool flags_drain = false;
};

struct SharedFigures {
  double l2_rate = 1;
  double hbm_read_rate = 1;
  double hbm_write_rate = 1;
  Index hbm_latency = 0;  ///< On top of the path's.
  double short_request_bytes = 0;
  double short_bypass_bytes = 0;
  double same_line_bytes = 0;
};

struct ChipFigures {
  PerBuffer<PerBuffer<PathFigures>> paths;  ///< [from][to]
  ControlFigures control;
  VectorFigures vector;
  CubeFigures cube;
  TransferFigures transfer;
  SharedFigures shared;
  std::vector<ChipFigure> listed;
};

}  // namespace tiksim
