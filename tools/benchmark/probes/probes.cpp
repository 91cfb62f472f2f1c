// Kernels that each stress one cost of the simulator. The first release must also compile them.
#include <tiksim/tik.hpp>

using namespace tiksim;

/// Vector instructions of a single repeat, where nearly all the work is checks and timing.
TIKSIM_KERNEL(tiny, tik) {
  constexpr Index kBlocks = 40;
  constexpr Index kRows = 64;
  constexpr Index kLanes = 128;
  const Index count = tik.param("n", 4'000'000, "instructions in all");
  const auto x = tik.input<half>("x", {kBlocks, kRows * kLanes});
  const auto y = tik.output<half>("y", {kBlocks, kRows * kLanes});
  tik.launch(Unit::vector, kBlocks, [&](Core& core) {
    const auto rows = core.ub<half>("rows", {kRows * kLanes});
    const auto largest = core.ub<half>("largest", {kRows * kLanes});
    core.data_move(rows, x(core.block_idx()), {.burst = kRows * 8});
    core.vector_dup(largest, 0.0, {.repeat = kRows});
    for (Index i = 0; i < count / kBlocks; ++i) {
      const Index at = i % kRows * kLanes;
      core.vmax(largest[at], largest[at], rows[at], {.repeat = 1});
    }
    core.data_move(y(core.block_idx()), largest, {.burst = kRows * 8});
  });
}

/// A mask with a gap after every lane, as a rotary embedding has.
TIKSIM_KERNEL(lanes, tik) {
  constexpr Index kRepeats = 255;
  constexpr std::uint64_t kEven = 0x5555'5555'5555'5555;
  const Mask mask = tik.param("even", true, "only the even lanes") ? Mask{kEven, kEven} : Mask{};
  const auto x = tik.input<half>("x", {kRepeats * 128});
  const auto y = tik.output<half>("y", {kRepeats * 128});
  tik.launch(Unit::vector, 1, [&](Core& core) {
    const auto pairs = core.ub<half>("pairs", {kRepeats * 128});
    core.data_move(pairs, x, {.burst = kRepeats * 8});
    for (int i = 0; i < 50'000; ++i)
      core.vmuls(pairs, pairs, -1.0, {.mask = mask, .repeat = kRepeats});
    core.data_move(y, pairs, {.burst = kRepeats * 8});
  });
}

/// Launches that each make a tensor, with a block for each of its rows.
TIKSIM_KERNEL(rows, tik) {
  const Index launches = tik.param("launches", 1, "launches");
  const Index blocks = tik.param("blocks", 65'535, "blocks in each");
  const Index scratch = tik.param("scratch", 65'536, "elements that a block allocates in UB");
  auto source = tik.input<half>("x", {blocks, 128});
  for (Index launch = 1; launch <= launches; ++launch) {
    const std::string name = "y" + std::to_string(launch);
    const auto result = launch == launches ? tik.output<half>(name, {blocks, 128})
                                           : tik.workspace<half>(name, {blocks, 128});
    tik.launch(Unit::vector, blocks, [&](Core& core) {
      const auto row = core.ub<half>("row", {scratch});
      core.data_move(row, source(core.block_idx()), {.burst = 8});
      core.vrelu(row, row, {.repeat = 1});
      core.data_move(result(core.block_idx()), row, {.burst = 8});
    });
    source = result;
  }
}
