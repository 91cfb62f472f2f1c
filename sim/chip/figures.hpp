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
  Index dispatch = 0;    ///< Between the starts of successive cores.
  Index cold_start = 0;  ///< More for a launch whose code is not in L2.
  Index block_start = 0;
  Index usual_head = 0;  ///< The part of `block_start` that a kernel's own set-up takes.
  Index issue = 0;
  Index mask_issue = 0;  ///< Of a vector call that sets the mask.
  Index transfer_issue = 0;
  Index queue_depth = 1;
  Index ub_access = 0;  ///< A read by the scalar unit.
  Index ub_write = 0;
  Index gm_access = 0;
  Index flag = 0;
  Index cross_core_flag = 0;
  Index block_barrier = 0;
};

/// What the scalar unit spends in Ascend C's calls, beside issuing their instructions.
struct CallFigures {
  Index queue = 0;
  Index init_buffer = 0;
  Index matmul_start = 0;
  Index matmul_block = 0;
  Index matmul_panel_block = 0;  ///< Where whole panels are loaded at once.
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
  double row_miss = 0;    ///< A line that L2 lacks, in a read of rows that lie apart.
  double split_row = 0;   ///< More for a row of ND-to-NZ that starts inside a line and leaves it.
  double ragged_row = 0;  ///< The same, if it also starts inside a sector.
  double l1_conflict = 0;
  bool flags_drain = false;
};

struct SharedFigures {
  double l2_rate = 1;
  double l2_usable = 1;
  double l2_age_spread = 0;
  double port_rate = 1;
  double atomic_turn = 0;
  bool bypass_holds_stores = false;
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
  CallFigures calls;
  VectorFigures vector;
  CubeFigures cube;
  TransferFigures transfer;
  SharedFigures shared;
  std::vector<ChipFigure> listed;
};

}  // namespace tiksim
