// Step 3: more data than UB holds. Each block takes a share, and works through it tile by tile.
#include <tiksim/tik.hpp>

using namespace tiksim;

TIKSIM_KERNEL(tutorial_blocks, tik) {
  constexpr Index kTile = 16384;
  const Index blocks = tik.param("blocks", 8, "blocks, each on a core of its own", {.min = 1});
  const Index tiles = tik.param("tiles", 16, "tiles for each block", {.min = 1});

  auto x = tik.input<half>("x", {blocks, tiles, kTile});
  auto y = tik.output<half>("y", {blocks, tiles, kTile});

  tik.launch(Unit::vector, blocks, [&](Core& core) {
    const Index block = core.block_idx();
    for (Index i = 0; i < tiles; ++i) {
      auto x_ub = core.ub<half>("x_ub", {kTile});
      core.data_move(x_ub, x(block, i), {.burst = kTile / 16});
      core.vmuls(x_ub, x_ub, 2.0, {.repeat = kTile / 128});
      core.data_move(y(block, i), x_ub, {.burst = kTile / 16});
    }
  });

  tik.reference(y, {}, [&] {
    std::vector<double> expected = tik.values(x).to_doubles();
    for (double& value : expected) value *= 2;
    return expected;
  });
}
