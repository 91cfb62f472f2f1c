// Step 1: a copy. Data passes through a buffer on the core, in blocks of 32 B.
#include <tiksim/tik.hpp>

using namespace tiksim;

TIKSIM_KERNEL(tutorial_copy, tik) {
  auto x = tik.input<half>("x", {4096});
  auto y = tik.output<half>("y", {4096});

  tik.launch(Unit::vector, 1, [&](Core& core) {
    auto x_ub = core.ub<half>("x_ub", {4096});
    core.data_move(x_ub, x, {.burst = 4096 / 16});
    core.data_move(y, x_ub, {.burst = 4096 / 16});
  });

  tik.reference(y, {}, [&] { return tik.values(x).to_doubles(); });
}
