// y = 2x on eight cores.
#include <algorithm>
#include <tiksim/tik.hpp>

using namespace tiksim;

TIKSIM_KERNEL(scale, tik) {
  constexpr Index kBlocks = 8;
  const Index n = tik.param("n", 65536, "elements for each block", {128, 1 << 24, 128});
  const Index tile = tik.param("tile", 8192, "elements in one copy", {128, 32640, 128});
  const Index buffers = tik.param("buffers", 2, "copies of the tile in UB", {1, 4});
  tik.tunable("tile", {2048, 4096, 8192, 16384});
  tik.tunable("buffers", {1, 2, 4});

  auto x = tik.input<half>("x", {kBlocks, n});
  auto y = tik.output<half>("y", {kBlocks, n});

  tik.launch(Unit::vector, kBlocks, [&](Core& core) {
    const Index block = core.block_idx();
    core.for_range(0, ceil_div(n, tile), {.thread_num = buffers}, [&](Index i) {
      const Index count = std::min(tile, n - i * tile);
      auto x_ub = core.ub<half>("x_ub", {tile});
      core.data_move(x_ub, x(block, i * tile), {.burst = count / 16});
      core.vmuls(x_ub, x_ub, 2.0, {.repeat = count / 128});
      core.data_move(y(block, i * tile), x_ub, {.burst = count / 16});
    });
  });

  tik.reference(y, {}, [&] {
    std::vector<double> expected = tik.values(x).to_doubles();
    for (double& value : expected) value *= 2;
    return expected;
  });
}
