// Step 6: one product on the cube, which takes its operands as fractals of 16 x 16.
#include <tiksim/tik.hpp>

#include "product_reference.hpp"

using namespace tiksim;

TIKSIM_KERNEL(tutorial_mmad, tik) {
  constexpr Index kM = 64;
  constexpr Index kK = 32;
  constexpr Index kN = 48;
  tik.require(Op::data_move_nd2nz, DType::f16);

  auto a = tik.input<half>("a", {kM, kK});
  auto b = tik.input<half>("b", {kN, kK});
  auto c = tik.output<half>("c", {kM, kN});

  tik.launch(Unit::cube, 1, [&](Core& core) {
    auto a_l1 = core.l1<half>("a_l1", {kK / 16, kM / 16, 16, 16});   // zN
    auto b_l1 = core.l1<half>("b_l1", {kK / 16, kN / 16, 16, 16});   // zN
    auto a_l0 = core.l0a<half>("a_l0", {kM / 16, kK / 16, 16, 16});  // zZ
    auto b_l0 = core.l0b<half>("b_l0", {kK / 16, kN / 16, 16, 16});  // nZ
    auto sum = core.l0c<float>("sum", {kN / 16, kM / 16, 16, 16});   // zN

    core.data_move_nd2nz(a_l1, a, {.nd_n = kM, .nd_d = kK});
    core.data_move_nd2nz(b_l1, b, {.nd_n = kN, .nd_d = kK});

    // a's fractals change order, a row of them at a time. zN of b is already nZ of its transpose.
    for (Index row = 0; row < kM / 16; ++row) {
      core.load2d(a_l0(row), a_l1, {.index = row, .repeat = kK / 16, .src_stride = kM / 16});
    }
    core.load2d(b_l0, b_l1, {.repeat = kK / 16 * (kN / 16)});

    core.mmad(sum, a_l0, b_l0, {.m = kM, .k = kK, .n = kN});
    core.fixpipe(c, sum, {.n_size = kN, .m_size = kM});
  });

  expect_product(tik, c, a, b);
}
