// Step 2: y = 2x. A vector instruction repeats over 256 B at a time, and a mask covers the tail.
#include <tiksim/tik.hpp>

using namespace tiksim;

TIKSIM_KERNEL(tutorial_vector, tik) {
  constexpr Index kLanes = 128;  // f16 elements in one repeat.
  const Index n = tik.param("n", 5000, "elements", {.min = 1});

  auto x = tik.input<half>("x", {n});
  auto y = tik.output<half>("y", {n});

  tik.launch(Unit::vector, 1, [&](Core& core) {
    auto x_ub = core.ub<half>("x_ub", {n});
    core.data_move(x_ub, x, {.burst = ceil_div(n, 16)});
    core.vmuls(x_ub, x_ub, 2.0, {.repeat = n / kLanes});
    if (const Index tail = n % kLanes; tail > 0) {
      core.vmuls(x_ub[n - tail], x_ub[n - tail], 2.0, {.mask = tail});
    }
    core.data_move(y, x_ub, {.burst = ceil_div(n, 16)});
  });

  tik.reference(y, {}, [&] {
    std::vector<double> expected = tik.values(x).to_doubles();
    for (double& value : expected) value *= 2;
    return expected;
  });
}
