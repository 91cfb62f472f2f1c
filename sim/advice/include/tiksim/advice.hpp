#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tiksim/finding.hpp"

namespace tiksim {

/// A way to make the kernel faster.
struct Advice {
  enum class Topic : std::uint8_t {
    idle_cores,
    imbalance,
    buffering,
    barriers,
    bank_conflicts,
    short_bursts,
    refetch,
    cube_padding,
    cross_core_waits,
    scalar_waits,
    scalar_bound,
    l2_fit,
    row_pitch,
  };

  Topic topic = Topic::idle_cores;
  std::string title;  ///< What is wrong, as a phrase.
  std::string text;   ///< The evidence and the fix.
  Index cycles = 0;   ///< What the run saved when it was timed again without the cause.
  std::vector<Location> locations = {};
};

/// How a user of a kernel follows advice on one topic without changing its source.
struct Remedy {
  Advice::Topic topic;
  std::string text;                   ///< A sentence, such as "Raise l1_buffers."
  std::optional<Buffer> buffer = {};  ///< For `buffering`, where it helps in one buffer only.
};

std::string_view name_of(Advice::Topic topic);

}  // namespace tiksim
