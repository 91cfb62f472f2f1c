#pragma once

#include "advice/profile.hpp"
#include "exec/machine.hpp"
#include "tiksim/advice.hpp"

namespace tiksim::advice {

struct Evidence {
  const exec::Machine& machine;
  const Profile& profile;
  const Clues& clues;
  Unit unit;
  SiteId launch;
};

/// At most one piece of advice on each topic, however small its saving.
std::vector<Advice> apply_rules(const Evidence& evidence);

}  // namespace tiksim::advice
