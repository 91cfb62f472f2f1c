#pragma once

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
  };

  Topic topic = Topic::idle_cores;
  std::string title;  ///< What is wrong, as a phrase.
  std::string text;   ///< The evidence and the fix.
  Index cycles = 0;   ///< An estimate of what the fix would save.
  std::vector<Location> locations = {};
};

std::string_view name_of(Advice::Topic topic);

}  // namespace tiksim
