#pragma once

#include <array>

#include "attention/flash/schedule.hpp"
#include "tiksim/tiles/math.hpp"

namespace tiksim::flash {

/// Pushes the scores of the keys that a query may not see so low that their weights are 0.
class CausalMask {
 public:
  explicit CausalMask(Core& core) : core_(core), stairs_(core.ub<float>("causal_mask", {16, 16})) {}

  /// `scores` has the step's keys, for those `rows` of its job.
  void hide_later_keys(const Tile& scores, const Step& step, Extent rows,
                       Source at = Source::current());

 private:
  /// For each of 16 queries, how many more keys it sees than the one of them that sees fewest.
  using Stairs = std::array<Index, 16>;

  void build(const Stairs& stairs);

  Core& core_;
  Tensor<Buffer::UB, float> stairs_;  // What to add to the 16 keys in which the queries differ.
  std::optional<Stairs> built_;
};

}  // namespace tiksim::flash
