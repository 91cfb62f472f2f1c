#include "gemm/update.hpp"

#include <algorithm>

#include "gemm/member_sum.hpp"

namespace tiksim::gemm {
namespace {

using namespace tiles;

/// A sum is cut along k only where it is at least this deep, which pays for a second launch.
constexpr Index kDeepSum = 768;
constexpr Index kShortestSlice = 128;

/// The members of a batch one below another, where their storage makes that one matrix.
std::optional<Matrix> stacked(const Matrix& batch, Index members) {
  if (batch.rows() == 1) {
    return row_major(batch.start, members, batch.cols(), batch.members > 1 ? batch.member_step : 0);
  }
  if (batch.transposed || batch.members == 1) return std::nullopt;
  return row_major(batch.start, members * batch.rows(), batch.cols());
}

/// A batch that shares b, as one tall product.
std::optional<Update> folded_along_m(const Update& update) {
  const Index members = update.out.members;
  if (members == 1 || update.b.members > 1) return std::nullopt;
  const auto out = stacked(update.out, members);
  const auto a = stacked(update.a, members);
  const auto c = update.scaling.beta == 0 ? Matrix{} : stacked(update.scaling.c, members);
  if (!out || !a || !c) return std::nullopt;
  return Update{*out, *a, update.b, update.scaling.with(*c)};
}

/// A sum over a batch, as one deep product.
std::optional<Update> folded_along_k(const Update& update) {
  const Index members = update.a.members;
  if (members == 1 || update.out.members > 1) return std::nullopt;
  const auto a_t = stacked(update.a.t(), members);
  const auto b = stacked(update.b, members);
  if (!a_t || !b) return std::nullopt;
  return Update{update.out, a_t->t(), *b, update.scaling};
}

/// Lines of one element lie side by side, so one transfer can take them as a single line.
Matrix in_long_lines(const Matrix& matrix) {
  if (matrix.length > 1) return matrix;
  const Matrix line =
      batch_of(row_major(matrix.start, 1, matrix.lines), matrix.members, matrix.member_step);
  return matrix.transposed ? line : line.t();
}

/// The same update with `out` row-major, and its batch folded into one product where that takes no
/// copying. A batch of vectors then fills the cube's 16 rows, and reads its weights once.
Update simplified(Update update) {
  if (update.out.transposed) update = update.t();
  for (const auto& folded :
       {folded_along_m(update), folded_along_m(update.t()), folded_along_k(update)}) {
    if (!folded) continue;
    update = *folded;
    break;
  }
  update.a = in_long_lines(update.a);
  update.b = in_long_lines(update.b);
  return update;
}

/// How many cores should share the depth of a result that has too few tiles to occupy the chip.
Index depth_slices(const Chip& chip, const Update& update) {
  const bool repeats_a_row = update.scaling.beta != 0 && update.scaling.c.pitch == 0;
  if (repeats_a_row) return 1;
  const Products products = products_of(update.out, update.a, update.b);
  const auto [type, m, n, k, batch] = products.shape;
  const Index depth = k * products.most_terms;
  if (batch > 1 || depth < kDeepSum) return 1;
  const Tiling on_one_core = complete_tiling(chip, products.shape, 1);
  const Index tiles = ceil_div(m, on_one_core.m) * ceil_div(n, on_one_core.n);
  const Index slices = std::min(
      {chip.cube_cores / tiles, depth / kShortestSlice, std::max(products.most_terms, k / 16)});
  return slices < 4 ? 1 : slices;
}

/// A result for each slice of the sum: some of its members, or else some of k in every member.
Products sliced(const Update& update, Index slices) {
  const Index members = update.a.members;
  const Index k = update.a.cols();
  const Index by_members = members >= slices ? slices : 1;
  const Index by_depth = slices / by_members;
  const auto terms = [=](Index slice, Index /*part*/) {
    const Extent own = share(members, slice % by_members, by_members);
    const auto [first, depth] = share(k, slice % by_depth, by_depth, 16);
    std::vector<Term> all;
    for (Index i = own.begin; i < own.end(); ++i) {
      all.push_back(
          {update.a.member(i).col_block(first, depth), update.b.member(i).row_block(first, depth)});
    }
    return all;
  };
  return {{DType::f16, update.out.rows(), update.out.cols(), ceil_div(k, by_depth), slices},
          terms,
          ceil_div(members, by_members)};
}

}  // namespace

void require_instructions(const Tik& tik) {
  require_row_major_products(tik, DType::f16);
  for (const Op op : {Op::vadd, Op::vmuls, Op::vaxpy, Op::vector_dup}) tik.require(op, DType::f32);
  tik.require(Op::vaxpy, DType::f32, DType::f16);
  // No other step of the family takes more.
  require_room(tik, Buffer::UB, member_sum_ub_bytes(), "the vector steps", "Use a chip with more");
}

void require_update(const Tik& tik, Update update) {
  update = simplified(update);
  const Index slices = depth_slices(tik.chip(), update);
  require_products(
      tik, slices > 1 ? sliced(update, slices) : products_of(update.out, update.a, update.b));
}

void launch_update(Tik& tik, Update update, Source at) {
  update = simplified(update);
  const Matrix& out = update.out;
  const Scaling& scaling = update.scaling;
  const Products products = products_of(out, update.a, update.b);

  if (const Index slices = depth_slices(tik.chip(), update); slices > 1) {
    const Matrix sums = row_major(tik.workspace(DType::f32, out.start.tensor->name + "_slices",
                                                {slices, out.rows(), out.cols()}, {}, at));
    launch_products(tik, sums, sliced(update, slices), Atomic::off, at);
    launch_member_sum(tik, out, sums, scaling, at);
  } else if (scaling.changes_values()) {
    const auto scale = [&](Core& core, const Strip& strip) { scaling.apply(core, strip); };
    launch_products(tik, out, products, Epilogue{.total = scale}, at);
  } else {
    launch_products(tik, out, products, Atomic::off, at);
  }
}

}  // namespace tiksim::gemm
