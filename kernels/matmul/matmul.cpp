// c = a x b, with every choice of tiling and order left to the user.
#include <algorithm>
#include <set>

#include "matmul/defaults.hpp"
#include "matmul/schedule.hpp"
#include "tiksim/tiles.hpp"
#include "tiksim/tiles/sizes.hpp"

namespace tiksim::matmul {
namespace {

using namespace tiles;

constexpr Range kExtent{1, Index{1} << 20};

/// The sizes up to the first that covers `extent`.
void tune_up_to(Tik& tik, std::string_view name, Index extent, const std::set<Index>& sizes) {
  std::vector<ParamValue> useful;
  for (const Index size : sizes) {
    useful.emplace_back(size);
    if (size >= extent) break;
  }
  tik.tunable(name, useful);
}

Index column_unit(const GemmShape& shape, BLayout layout) {
  return layout == BLayout::nz ? tile_unit(shape.dtype) : 16;
}

/// A size that is not given takes its value from `fallback`.
Tiling declare_sizes(Tik& tik, const Tiling& fallback, Index n_unit, Index k_unit) {
  Tiling tiling;
  tiling.m = tik.param("tile_m", fallback.m, "rows of one mmad", {16, 2048, 16});
  tiling.n = tik.param("tile_n", fallback.n, "columns of one mmad", {n_unit, 2048, n_unit});
  tiling.k = tik.param("tile_k", fallback.k, "depth of one mmad", {k_unit, 2048, k_unit});
  tiling.l1_buffers =
      tik.param("l1_buffers", fallback.l1_buffers, "copies of a's and b's chunks in L1", {1, 8});
  const Index step = std::max(tiling.k, k_unit);
  const Range chunks{step, 16384, step};
  tiling.l1_ka = tik.param("l1_ka", fallback.l1_ka,
                           "k of one load of a from GM, a multiple of tile_k", chunks);
  tiling.l1_kb = tik.param("l1_kb", fallback.l1_kb,
                           "k of one load of b from GM, a multiple of tile_k", chunks);
  return tiling;
}

/// The sizes are declared twice: to learn which are given, then with defaults that suit those.
/// Where none is given, `chosen` gets the kernel's own choice, whose order goes with it.
Tiling declare_tiling(Tik& tik, const GemmShape& shape, BLayout layout, Index cores,
                      std::optional<Defaults>& chosen) {
  const Index k_unit = tile_unit(shape.dtype);
  const Index n_unit = column_unit(shape, layout);
  const Tiling given = declare_sizes(tik, {}, n_unit, k_unit);
  if (given.m + given.n + given.k + given.l1_ka + given.l1_kb + given.l1_buffers == 0)
    chosen = choose_defaults(tik.chip(), shape, layout, cores);
  Tiling tiling =
      declare_sizes(tik, chosen ? chosen->tiling : complete_tiling(tik.chip(), shape, cores, given),
                    n_unit, k_unit);
  tiling.unit_flag = tik.param("unit_flag", tik.chip().features.unit_flag,
                               "FIX drains L0C while the last mmad still runs");

  tune_up_to(tik, "tile_m", shape.m, {16, 32, 64, 96, 128, 160, 256});
  // A product of few rows is fastest with one band of columns for each core.
  const Index share = std::clamp<Index>(round_up(ceil_div(shape.n, cores), n_unit), 32, 512);
  tune_up_to(tik, "tile_n", shape.n, {32, 64, 128, 192, 256, 512, share});
  tune_up_to(tik, "tile_k", shape.k, {32, 64, 128, 256});
  for (const char* name : {"l1_ka", "l1_kb"})
    tune_up_to(tik, name, shape.k, {64, 128, 256, 512, 1024});
  tik.tunable("l1_buffers", {Index{1}, Index{2}, Index{3}});
  if (tik.chip().features.unit_flag) tik.tunable("unit_flag", {false, true});
  return tiling;
}

Matrix declare_b(Tik& tik, const GemmShape& shape, BLayout layout) {
  const auto [type, m, n, k, batch] = shape;
  if (layout == BLayout::kn) return row_major(tik.input(type, "b", {k, n}));
  if (layout == BLayout::nk) return row_major(tik.input(type, "b", {n, k})).t();
  return zn(tik.input(type, "b", FractalMatrix{Layout::zN, k, n, per_block(type)}.shape()), k, n);
}

struct Problem {
  GemmShape shape;
  BLayout layout;
  DType out_dtype;
};

Problem declare_problem(Tik& tik) {
  using enum DType;
  const std::string name = tik.param(
      "b_layout", "kn", "b row-major, transposed, or as zN fractals of [k, n]", {"kn", "nk", "nz"});
  const BLayout layout = name == "kn" ? BLayout::kn : name == "nk" ? BLayout::nk : BLayout::nz;
  const std::vector<SizeIn> n_in_b =
      layout == BLayout::nz
          ? std::vector<SizeIn>{{"b", -4, size_in_files(tik, {{"b", -1}}).value_or(1)}}
          : std::vector<SizeIn>{{"b", layout == BLayout::kn ? -1 : -2}};
  const SizeIn k_in_b =
      layout == BLayout::nz ? SizeIn{"b", -3, 16} : SizeIn{"b", layout == BLayout::kn ? -2 : -1};
  GemmShape shape;
  shape.m = size_param(tik, "m", 1024, "rows of a and c", kExtent, {{"a", -2}});
  shape.n = size_param(tik, "n", 1024, "columns of b and c", kExtent, n_in_b);
  shape.k = size_param(tik, "k", 1024, "the depth of the product", kExtent, {{"a", -1}, k_in_b});
  shape.dtype =
      type_param(tik, "dtype", f16, "the type of a and b", {f16, bf16, f32, i8}, {"a", "b"});
  const DType out_dtype = tik.param("out_dtype", shape.dtype == i8 ? i32 : shape.dtype,
                                    "the type of c", {f16, bf16, f32, i32});
  return {shape, layout, out_dtype};
}

/// With a transfer for each row, a step has ten times the instructions, so fewer are taken on.
void require_few_row_loads(const Tik& tik, const Problem& problem, const Tiling& tiling) {
  const auto [type, m, n, k, batch] = problem.shape;
  const Index widest = problem.layout == BLayout::kn ? std::max(n, k) : k;
  if (!tik.chip().has(Op::data_move_nd2nz, type) || !loads_row_by_row(type, widest)) return;
  require_steps(tik, {ceil_div(m, tiling.m), ceil_div(n, tiling.n), ceil_div(k, tiling.k)},
                "Rows this long are loaded one by one. Use b_layout=nk or a smaller product");
}

}  // namespace

TIKSIM_KERNEL(matmul, tik) {
  tik.summary("c[m, n] = a[m, k] x b: the tiling laboratory");
  using Topic = Advice::Topic;
  tik.remedies({
      {Topic::idle_cores, "Raise cores, or lower tile_m or tile_n."},
      {Topic::imbalance, "Choose tile_m and tile_n so that the cores divide the tiles."},
      {Topic::buffering, "Raise l1_buffers, and lower l1_ka or l1_kb if L1 is full.", Buffer::L1},
      {Topic::buffering, "Set unit_flag, or halve tile_m or tile_n so that L0C holds two tiles.",
       Buffer::L0C},
      {Topic::short_bursts, "Raise l1_ka, l1_kb or tile_n."},
      {Topic::refetch, "Raise swizzle, or turn swizzle_axis."},
      {Topic::l2_fit, "Raise swizzle, or turn swizzle_axis."},
      {Topic::row_pitch, "Pad k or n to that."},
      {Topic::scalar_bound, "Raise tile_m, tile_n or tile_k."},
  });
  const Problem problem = declare_problem(tik);
  const GemmShape& shape = problem.shape;
  const BLayout layout = problem.layout;
  const DType out_dtype = problem.out_dtype;
  const Index cores =
      tik.param("cores", tik.chip().cube_cores, "cores that take part", {1, tik.chip().cube_cores});
  std::optional<Defaults> chosen;
  const Tiling tiling = declare_tiling(tik, shape, layout, cores, chosen);
  const Schedule schedule(tik, shape, tiling, cores, column_unit(shape, layout),
                          !chosen || chosen->along_m);
  const bool stagger =
      tik.param("stagger_k", chosen.has_value(),
                "each core starts its k loop at another chunk; on, unless a tile size is given");
  tik.tunable("stagger_k", {false, true});
  require_tiling(tik, shape.dtype, tiling);
  require_drain(tik, shape.dtype, out_dtype);
  require_few_row_loads(tik, problem, tiling);

  const Matrix given_a = row_major(tik.input(shape.dtype, "a", {shape.m, shape.k}));
  const Matrix given_b = declare_b(tik, shape, layout);
  const Gm<> result = tik.output(out_dtype, "c", {shape.m, shape.n});
  const Matrix a = cube_input(tik, given_a, Side::a);
  const Matrix b = cube_input(tik, given_b, Side::b);
  const CubeOutput c(tik, row_major(result));

  tik.launch(Unit::cube, schedule.blocks(), [&](Core& core) {
    BlockGemm gemm(core, shape.dtype, tiling);
    if (stagger) gemm.stagger(core.block_idx() % cores);
    schedule.for_each_tile(core.block_idx(), [&](Extent rows, Extent cols) {
      gemm.multiply(c.matrix().block(rows, cols), a.row_block(rows.begin, rows.size),
                    b.col_block(cols.begin, cols.size));
    });
  });
  c.finish();

  const double product_size =
      typical_size(tik, given_a.tensor()) * typical_size(tik, given_b.tensor());
  const Tolerance tolerance = sum_tolerance(out_dtype, shape.k, product_size);
  tik.reference_in_parts(result, tolerance, shape.n, [&](Index first, Index count) {
    return product(tik, given_a.row_block(first / shape.n, count / shape.n), given_b).values;
  });
}

}  // namespace tiksim::matmul
