#include "tiksim/tiles/math.hpp"

#include <cmath>

#include "kernels/running.hpp"
#include "tiksim/tiles.hpp"
#include "tiksim/tiles/pipeline.hpp"

namespace tiksim::test {
namespace {

using namespace tiles;

/// The softmax of each row, whose scores lie far below 0, so that any padding would win.
void expect_softmax(const char* chip, Index rows, Index cols, bool transposed) {
  SCOPED_TRACE(testing::Message() << chip << ' ' << rows << " x " << cols
                                  << (transposed ? " transposed" : ""));
  const auto view = [=](const Operand& start) {
    return transposed ? tiled(start, cols, rows).t() : tiled(start, rows, cols);
  };
  const Index padded = round_up(rows, 16) * round_up(cols, 16);
  const auto kernel = [&](Tik& tik) {
    const auto x = tik.input<float>("x", {padded}, {.generate = [](Array& array, Random& random) {
                                      random.fill(array, -305, -300);
                                    }});
    const auto y = tik.output<float>("y", {padded}, {.zeroed = true});
    tik.launch(Unit::vector, 1, [&](Core& core) {
      const auto space = core.ub<float>("space", {padded});
      const auto of_rows = core.ub<float>("of_rows", {RowValues::space(rows, transposed)});
      fill(core, space, 0, padded);
      copy(core, view(space), view(x));
      const Tile tile(core, view(space));
      const RowValues values(of_rows, tile);
      row_max(values, tile);
      sub_rows(tile, values);
      exp(tile);
      row_sum(values, tile);
      div_rows(tile, values);
      copy(core, view(y), view(space));
    });
    const HostMatrix scores = host_matrix(tik, view(x));
    const auto at = [&](Index i, Index j) { return view(y).at(i, j).offset / 4; };
    for (Index i = 0; i < rows; ++i) {
      double sum = 0;
      for (Index j = 0; j < cols; ++j) sum += std::exp(scores(i, j));
      for (Index j = 0; j < cols; ++j)
        ASSERT_NEAR(tik.values(y).get(at(i, j)), std::exp(scores(i, j)) / sum, 1e-5);
    }
  };
  for (const Finding& finding : run({"softmax", kernel}, {.chip = load_chip(chip)}).report.findings)
    ADD_FAILURE() << finding.message;
}

TEST(TileMath, ASoftmaxIgnoresThePaddingOfAnyShape) {
  for (const char* chip : {"910a", "910b3"}) {
    for (const auto& [rows, cols] : {std::pair(1, 1), {3, 17}, {16, 64}, {21, 130}, {40, 7}}) {
      for (const bool transposed : {false, true}) expect_softmax(chip, rows, cols, transposed);
    }
  }
}

TEST(TileMath, APipelineRunsEachStageItsLagBehind) {
  std::string order;
  const auto kernel = [&](Tik& tik) {
    tik.launch(Unit::cube, 1, [&](Core& core) {
      char next = 'a';
      run_pipeline<char>(core, [&] { return next <= 'c' ? std::optional(next++) : std::nullopt; },
                         {{Unit::cube, 2, [&](char& step) { order += step; }},
                          {Unit::vector, 1, [&](char&) { order += '!'; }},
                          {Unit::cube, 0, [&](char& step) {
                             order += std::exchange(step, static_cast<char>(step - 'a' + 'A'));
                           }}});
    });
  };
  run({"pipeline", kernel}, {});
  EXPECT_EQ(order, "abAcBC");
}

TEST(TileMath, BufferUseIsFoundByAllocating) {
  const auto kernel = [](Tik& tik) {
    const PerBuffer<Index> bytes = tik.buffer_use(Unit::mixed, [](Core& core) {
      if (core.has_cube()) core.ring<Buffer::L1, half>("ring", {100}, 3);
      if (core.has_vector()) core.ub<float>("too_large", {100'000});
    });
    EXPECT_EQ(bytes[Buffer::L1], 3 * 224);
    EXPECT_EQ(bytes[Buffer::UB], 400'000);
  };
  EXPECT_THAT(run({"sizing", kernel}, {}).report.findings, testing::IsEmpty());
}

TEST(Channel, HoldsItsDeclaredSizeWhenOneVectorCoreGetsAllOfIt) {
  const auto kernel = [](Tik& tik) {
    const Matrix x = row_major(tik.input<half>("x", {16, 16}));
    const Gm<> y = tik.output<float>("y", {16, 16});
    const Channel channel(tik, "product", DType::f32, 16 * 16, 1, 0);
    tik.launch(Unit::mixed, 1, [&](Core& core) {
      CubeToVector link(core, channel, 1);
      if (core.has_cube()) {
        BlockGemm gemm(core, DType::f16, complete_tiling(core.chip(), {DType::f16, 16, 16, 16}, 1));
        link.send(16, 16, [&](const Matrix& c) { gemm.multiply(c, x, x); });
      } else {
        copy(core, tiled(y, 16, 16), link.receive(16, 16, vector_share(core, 16, 16), {0, 16}));
      }
      link.finish();
    });
    tik.reference(y, {.absolute = 1e-5},
                  [&] { return product(host_matrix(tik, x), host_matrix(tik, x)).values; });
  };
  run_verified(Kernel{"channel", kernel}, "910b3");
}

}  // namespace
}  // namespace tiksim::test
