// Which keys each block of queries attends to, cut into the steps of the fused kernel.
#pragma once

#include <deque>

#include "attention/layouts.hpp"

namespace tiksim::attention {

enum class Pattern : std::uint8_t { dense, causal, fixed, blocks };

/// A block mask in compressed rows, with a row for each head and block of queries.
struct BlockIndex {
  Gm<std::int32_t> row_starts;
  Gm<std::int32_t> columns;
};

/// Builds the index in a host step.
BlockIndex index_blocks(Tik& tik, const Dims& dims, const Gm<>& block_mask);

struct KeyRun {
  Extent keys;
  bool global = false;  ///< `keys` counts the head's global keys, not its tokens.
};

/// A block of queries, and as many of its keys as fit on chip.
struct Step {
  Index head = 0;
  Extent queries;
  std::vector<KeyRun> runs = {};
  Index keys = 0;  ///< Of all runs. 0 where the queries see none.
  bool first = false;
  bool last = false;
};

/// The steps of one block of the launch. Its cube and vector cores each walk them alike.
class KeyWalk {
 public:
  KeyWalk(Core& core, const Dims& dims, Pattern pattern, const BlockIndex& index, Index step_keys);

  std::optional<Step> next();

 private:
  std::vector<KeyRun> runs_of(Index head, Index block);
  void plan(Index job);

  Core& core_;
  Dims dims_;
  Pattern pattern_;
  const BlockIndex& index_;
  Index step_keys_;
  Extent jobs_;
  std::deque<Step> planned_;
};

}  // namespace tiksim::attention
