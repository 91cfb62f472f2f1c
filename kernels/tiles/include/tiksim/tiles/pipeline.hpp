// Software pipelines: each stage works on an earlier step than the stage before it, so the cube,
// the vector unit and the loads all have work at once.
#pragma once

#include <algorithm>
#include <deque>

#include "tiksim/tik.hpp"

namespace tiksim::tiles {

template <class Step>
struct Stage {
  Unit unit;  ///< `cube` or `vector`. A core runs the stages of the units that it has.
  Index lag;  ///< It takes each step so many turns after the step has begun.
  std::function<void(Step&)> run;
};

/// Takes steps from `next` until it gives none. In each turn the stages run in the order given.
template <class Step>
void run_pipeline(const Core& core, const std::function<std::optional<Step>()>& next,
                  const std::vector<Stage<Step>>& stages) {
  const Index depth = std::ranges::max(stages, {}, &Stage<Step>::lag).lag + 1;
  std::deque<std::optional<Step>> under_way(depth);  // The newest first.
  while (true) {
    under_way.pop_back();
    under_way.push_front(next());
    if (std::ranges::none_of(under_way, &std::optional<Step>::has_value)) return;
    for (const auto& [unit, lag, run] : stages) {
      std::optional<Step>& step = under_way[lag];
      if (step && (unit == Unit::cube ? core.has_cube() : core.has_vector())) run(*step);
    }
  }
}

}  // namespace tiksim::tiles
