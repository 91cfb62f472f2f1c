#include "attention/flash/causal_mask.hpp"

#include <algorithm>

namespace tiksim::flash {
namespace {

/// Below every scaled score, yet far from overflow.
constexpr float kHidden = -1e30F;

}  // namespace

void CausalMask::hide_later_keys(const Tile& scores, const Step& step, Extent rows, Source at) {
  const Job& job = step.job;
  if (!job.seen_by_first) return;
  const Scope frame = core_.frame(at);
  const auto in_step = [&](Index key) { return std::clamp<Index>(key, 0, scores.cols()); };

  for (Index row = 0; row < rows.size; row += 16) {
    Stairs seen;
    for (Index i = 0; i < 16; ++i)
      seen[i] = *job.seen_by_first + (job.first_row + rows.begin + row + i) % job.period -
                step.keys.begin;
    const auto [fewest, most] = std::ranges::minmax(seen);

    // All 16 see the keys before `fewest`, and none sees those from `most` on.
    if (const Index band = in_step(most) - in_step(fewest); band > 0) {
      for (Index& count : seen) count -= fewest;
      build(seen);
      const Ub<> between = scores.matrix().ub(row, in_step(fewest));
      lanewise(core_, &Core::vadd, between, between, stairs_(in_step(fewest) - fewest), 16 * band);
    }
    fill(core_, scores.matrix().ub(row, in_step(most)), kHidden,
         16 * (scores.cols() - in_step(most)));
  }
}

/// Nearly every call asks for the same triangle, so it is kept.
void CausalMask::build(const Stairs& stairs) {
  if (std::exchange(built_, stairs) == stairs) return;
  fill(core_, stairs_, 0, kTileElements);
  for (Index first_key = 0; first_key < 16; first_key += 4) {  // A repeat covers four keys.
    std::uint64_t hidden = 0;
    for (Index lane = 0; lane < 64; ++lane) {
      if (first_key + lane / 16 >= stairs[lane % 16]) hidden |= std::uint64_t{1} << lane;
    }
    if (hidden != 0) core_.vector_dup(stairs_(first_key), kHidden, {.mask = {0, hidden}});
  }
}

}  // namespace tiksim::flash
