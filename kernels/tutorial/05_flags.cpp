// Step 5: the same, synchronised by hand. A tile goes from MTE2 to V to MTE3, and back to MTE2.
#include <tiksim/tik.hpp>

using namespace tiksim;

TIKSIM_KERNEL(tutorial_flags, tik) {
  constexpr Index kTile = 16384;
  const Index blocks = tik.param("blocks", 8, "blocks, each on a core of its own", {.min = 1});
  const Index tiles = tik.param("tiles", 16, "tiles for each block", {.min = 1});
  const bool bug = tik.param("bug", false, "wait for V only after the store");

  auto x = tik.input<half>("x", {blocks, tiles, kTile});
  auto y = tik.output<half>("y", {blocks, tiles, kTile});

  tik.launch(Unit::vector, blocks, [&](Core& core) {
    using enum Pipe;
    const auto manual = core.manual_sync();
    const Index block = core.block_idx();
    auto x_ub = core.ring<Buffer::UB, half>("x_ub", {kTile}, 2);

    for (const Index id : {0, 1}) core.set_flag(MTE3, MTE2, id);  // Both copies start free.
    for (Index i = 0; i < tiles; ++i) {
      const Index id = i % 2;
      core.wait_flag(MTE3, MTE2, id);
      core.data_move(x_ub[i], x(block, i), {.burst = kTile / 16});
      core.set_flag(MTE2, V, id);

      core.wait_flag(MTE2, V, id);
      core.vmuls(x_ub[i], x_ub[i], 2.0, {.repeat = kTile / 128});
      core.set_flag(V, MTE3, id);

      if (!bug) core.wait_flag(V, MTE3, id);
      core.data_move(y(block, i), x_ub[i], {.burst = kTile / 16});
      if (bug) core.wait_flag(V, MTE3, id);
      core.set_flag(MTE3, MTE2, id);
    }
    for (const Index id : {0, 1}) core.wait_flag(MTE3, MTE2, id);  // Leave no flag set.
  });

  tik.reference(y, {}, [&] {
    std::vector<double> expected = tik.values(x).to_doubles();
    for (double& value : expected) value *= 2;
    return expected;
  });
}
