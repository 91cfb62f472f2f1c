#include "tiksim/tiles.hpp"

#include "kernels/running.hpp"

namespace tiksim::test {
namespace {

using namespace tiles;

TEST(Matrix, AgreesWithTheFractalLayouts) {
  const Operand start{.dtype = DType::i8};
  for (const auto& [row, col] : {std::pair(0, 0), {17, 5}, {39, 69}}) {
    const auto offset_in = [row = row, col = col](Layout layout) {
      return FractalMatrix{layout, 40, 70, 32}.offset(row, col);
    };
    EXPECT_EQ(zn(start, 40, 70).at(row, col).offset, offset_in(Layout::zN));
    EXPECT_EQ(zz(start, 40, 70).at(row, col).offset, offset_in(Layout::zZ));
  }
}

TEST(Matrix, CutsBlocksAndStripsAtItsEdges) {
  const Matrix matrix = row_major(Operand{.dtype = DType::i8}, 150, 10);
  EXPECT_EQ(matrix.block({144, 16}, {8, 16}).rows(), 6);
  EXPECT_TRUE(matrix.row_block(160, 16).empty());
  const Matrix strips = matrix.strips(1, 4);  // Rows 16..31, 80..95 and 144..149.
  EXPECT_EQ(strips.rows(), 38);
  EXPECT_EQ(strips.at(33, 2).offset, 1452);
}

struct GemmCase {
  DType type;
  bool transpose_a;
  bool transpose_b;
  Index a_batch;
  Index c_batch;
  Index m;
  Index n;
  Index k;
};

void gemm_kernel(Tik& tik, const GemmCase& test) {
  const auto operand = [&](const char* name, Index batch, Index rows, Index cols, bool transposed) {
    return transposed ? row_major(tik.input(test.type, name, {batch, cols, rows})).t()
                      : row_major(tik.input(test.type, name, {batch, rows, cols}));
  };
  const Matrix a = operand("a", test.a_batch, test.m, test.k, test.transpose_a);
  const Matrix b = operand("b", 2, test.k, test.n, test.transpose_b);
  const Gm<> c = tik.output(accumulator_of(test.type), "c", {test.c_batch, test.m, test.n});
  const CubeOutput out(tik, row_major(c));
  launch_gemm(tik, out.matrix(), cube_input(tik, a, Side::a), cube_input(tik, b, Side::b));
  out.finish();

  tik.reference(c, sum_tolerance(c.dtype(), 2 * test.k, 1), [&] {
    std::vector<double> sums(c.size());
    for (Index i = 0; i < 2; ++i) {
      const auto part =
          product(host_matrix(tik, a.member(i)), host_matrix(tik, b.member(i))).values;
      for (std::size_t j = 0; j < part.size(); ++j)
        sums[i % test.c_batch * part.size() + j] += part[j];
    }
    return sums;
  });
}

TEST(LaunchGemm, TakesEveryTypeInEveryTranspositionAndBatchMode) {
  using enum DType;
  Random random(3);
  const auto extent = [&] { return one_of<Index>(random, {1, 17, 40, random.integer(2, 300)}); };
  for (const auto& [chip, type] :
       {std::pair("910b3", f16), {"910b3", f32}, {"910b3", i8}, {"910a", f16}, {"310", i8}}) {
    for (int variant = 0; variant < 16; ++variant) {
      const GemmCase test{type,
                          (variant & 1) != 0,
                          (variant & 2) != 0,
                          1 + variant / 4 % 2,
                          1 + variant / 8,
                          extent(),
                          extent(),
                          extent()};
      SCOPED_TRACE(::testing::Message() << name_of(type) << " variant " << variant << ": " << test.m
                                        << " x " << test.n << " x " << test.k);
      run_verified({"gemm", [&](Tik& tik) { gemm_kernel(tik, test); }}, chip);
    }
  }
}

/// Takes its row's, or column's, maximum from each element.
void subtract_maxima(Tik& tik, bool of_rows) {
  const Matrix x = tiled(tik.input<float>("x", {3, 32, 16}), 32, 48);
  const Matrix y = tiled(tik.output<float>("y", {3, 32, 16}), 32, 48);
  tik.launch(Unit::vector, 1, [&](Core& core) {
    const auto space = core.ub<float>("tile", {32, 48});
    const auto maxima = core.ub<float>("maxima", {per_row_size(32)});
    const Matrix tile = tiled(space, 32, 48);
    copy(core, tile, x);
    if (of_rows) {
      reduce_rows(core, &Core::vmax, maxima, tile);
      apply_rows(core, &Core::vsub, tile, maxima);
    } else {
      fill(core, maxima, -1, per_column_size(48));
      fold_columns(core, &Core::vmax, maxima, tile);
      finish_columns(core, &Core::vmax, maxima, 48);
      apply_columns(core, &Core::vsub, tile, maxima);
    }
    copy(core, y, tile);
  });
  tik.reference(Gm<>(y.start), rounding_tolerance(DType::f32), [&] {
    HostMatrix lines = host_matrix(tik, of_rows ? x : x.t());
    for (Index i = 0; i < lines.rows; ++i) {
      const std::span line(&lines(i, 0), lines.cols);
      const double largest = std::ranges::max(line);
      for (double& value : line) value -= largest;
    }
    std::vector<double> result(lines.values.size());
    scatter(result, of_rows ? y : y.t(), lines);
    return result;
  });
}

TEST(Reduce, FindsExactMaximaOnBothGenerations) {
  for (const char* chip : {"910a", "910b3"}) {
    run_verified({"rows", [](Tik& tik) { subtract_maxima(tik, true); }}, chip);
    run_verified({"columns", [](Tik& tik) { subtract_maxima(tik, false); }}, chip);
  }
}

}  // namespace
}  // namespace tiksim::test
