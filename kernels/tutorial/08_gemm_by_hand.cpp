// Step 8: the product with two copies of every operand, synchronised by hand. Each buffer has one
// flag that says "full" to its reader, and one that says "free" to its writer.
#include <tiksim/tik.hpp>

#include "product_reference.hpp"

using namespace tiksim;

TIKSIM_KERNEL(tutorial_gemm_by_hand, tik) {
  constexpr Index kTile = 128;
  constexpr Index kSide = kTile / 16;  // Fractals along one side of a tile.
  const Range whole_tiles{kTile, 8192, kTile};
  const Index m = tik.param("m", 512, "rows of c", whole_tiles);
  const Index n = tik.param("n", 512, "columns of c", whole_tiles);
  const Index k = tik.param("k", 4096, "terms of each sum", whole_tiles);
  tik.require(Op::data_move_nd2nz, DType::f16);

  auto a = tik.input<half>("a", {m, k});
  auto b = tik.input<half>("b", {n, k});
  auto c = tik.output<half>("c", {m, n});

  tik.launch(Unit::cube, m / kTile * (n / kTile), [&](Core& core) {
    const Index row = core.block_idx() / (n / kTile) * kTile;
    const Index col = core.block_idx() % (n / kTile) * kTile;
    const Shape tile{kSide, kSide, 16, 16};
    auto a_l1 = core.ring<Buffer::L1, half>("a_l1", tile, 2);
    auto b_l1 = core.ring<Buffer::L1, half>("b_l1", tile, 2);
    auto a_l0 = core.ring<Buffer::L0A, half>("a_l0", tile, 2);
    auto b_l0 = core.ring<Buffer::L0B, half>("b_l0", tile, 2);
    auto sum = core.l0c<float>("sum", tile);

    using enum Pipe;
    const auto manual = core.manual_sync();
    for (const Index id : {0, 1}) {
      core.set_flag(MTE1, MTE2, id);
      core.set_flag(M, MTE1, id);
    }

    for (Index step = 0; step < k / kTile; ++step) {
      const Index id = step % 2;
      const Nd2NzArgs window{.nd_n = kTile, .nd_d = kTile, .src_n_stride = k};
      core.wait_flag(MTE1, MTE2, id);  // L1 is free.
      core.data_move_nd2nz(a_l1[id], a(row, step * kTile), window);
      core.data_move_nd2nz(b_l1[id], b(col, step * kTile), window);
      core.set_flag(MTE2, MTE1, id);

      core.wait_flag(MTE2, MTE1, id);  // L1 is full,
      core.wait_flag(M, MTE1, id);     // and L0 is free.
      for (Index i = 0; i < kSide; ++i) {
        core.load2d(a_l0[id](i), a_l1[id], {.index = i, .repeat = kSide, .src_stride = kSide});
      }
      core.load2d(b_l0[id], b_l1[id], {.repeat = kSide * kSide});
      core.set_flag(MTE1, MTE2, id);
      core.set_flag(MTE1, M, id);

      core.wait_flag(MTE1, M, id);  // L0 is full.
      core.mmad(sum, a_l0[id], b_l0[id],
                {.m = kTile, .k = kTile, .n = kTile, .accumulate = step > 0});
      core.set_flag(M, MTE1, id);
    }

    core.set_flag(M, FIX, 0);
    core.wait_flag(M, FIX, 0);
    core.fixpipe(c(row, col), sum, {.n_size = kTile, .m_size = kTile, .dst_stride = n});

    for (const Index id : {0, 1}) {
      core.wait_flag(MTE1, MTE2, id);
      core.wait_flag(M, MTE1, id);
    }
  });

  expect_product(tik, c, a, b);
}
