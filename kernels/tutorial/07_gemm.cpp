// Step 7: a whole product. Each block owns a tile of c, and accumulates along k in L0C.
#include <tiksim/tik.hpp>

#include "product_reference.hpp"

using namespace tiksim;

TIKSIM_KERNEL(tutorial_gemm, tik) {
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
    auto a_l1 = core.l1<half>("a_l1", tile);
    auto b_l1 = core.l1<half>("b_l1", tile);
    auto a_l0 = core.l0a<half>("a_l0", tile);
    auto b_l0 = core.l0b<half>("b_l0", tile);
    auto sum = core.l0c<float>("sum", tile);

    for (Index step = 0; step < k / kTile; ++step) {
      const Nd2NzArgs window{.nd_n = kTile, .nd_d = kTile, .src_n_stride = k};
      core.data_move_nd2nz(a_l1, a(row, step * kTile), window);
      core.data_move_nd2nz(b_l1, b(col, step * kTile), window);

      for (Index i = 0; i < kSide; ++i) {
        core.load2d(a_l0(i), a_l1, {.index = i, .repeat = kSide, .src_stride = kSide});
      }
      core.load2d(b_l0, b_l1, {.repeat = kSide * kSide});

      core.mmad(sum, a_l0, b_l0, {.m = kTile, .k = kTile, .n = kTile, .accumulate = step > 0});
    }
    core.fixpipe(c(row, col), sum, {.n_size = kTile, .m_size = kTile, .dst_stride = n});
  });

  expect_product(tik, c, a, b);
}
