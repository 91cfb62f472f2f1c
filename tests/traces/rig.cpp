#include "rig.hpp"

namespace tiksim::test {
namespace {

void awkward(Tik& tik);

}  // namespace

void Traced::record_awkward() {
  const fs::path home = fs::current_path();
  fs::current_path(scratch.path());
  write_file(kAwkwardFile, {"\xEF\xBB\xBF// \xFF is not UTF-8\r\n", kAwkwardSource, "\r\n"});
  record({kAwkwardName, awkward});
  fs::current_path(home);
}

void relay(Tik& tik) {
  constexpr Index kTile = kRelayTileBytes / 2;
  const Index blocks = tik.param("blocks", 2, "");
  const Index tiles = tik.param("tiles", 3, "");
  const Index copies = tik.param("copies", 1, "");
  const bool manual = tik.param("manual", false, "");
  auto x = tik.input<half>("x", {blocks, tiles, kTile});
  auto y = tik.output<half>("y", {blocks, tiles, kTile});

  tik.launch(Unit::vector, blocks, [&](Core& core) {
    const auto pass = [&](Pipe from, Pipe to) {
      if (!manual) return;
      core.set_flag(from, to, 0);
      core.wait_flag(from, to, 0);
    };
#line 1001
    core.for_range(0, tiles, {.thread_num = copies}, [&](Index i) {
      auto tile = core.ub<half>("tile", {kTile});
      core.data_move(tile, x(core.block_idx(), i), {.burst = kTile / 16});
      pass(Pipe::MTE2, Pipe::V);
      core.vmuls(tile, tile, 2.0, {.repeat = kTile / 128});
      pass(Pipe::V, Pipe::MTE3);
      core.data_move(y(core.block_idx(), i), tile, {.burst = kTile / 16});
    });
  });
}

void to_fractals_in_l1(Tik& tik) {
  auto x = tik.input<half>("x", {20, 32});
  tik.launch(Unit::cube, 1, [&](Core& core) {
#line 2001
    auto a = core.l1<half>("a", {2, 2, 16, 16});
    core.data_move_nd2nz(a, x, {.nd_n = 20, .nd_d = 32});
  });
}

namespace {

void awkward(Tik& tik) {
  tik.launch(Unit::vector, 1, [&](Core& core) {
#line 1 "=awkward<b>.cpp"
    auto tensor = core.ub<half>(kAwkwardName, {4096});
    core.vector_dup(tensor, 1.0, {.repeat = 32});
  });
}

}  // namespace
}  // namespace tiksim::test
