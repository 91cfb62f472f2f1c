#include "attention/products.hpp"

#include <algorithm>

namespace tiksim::attention {
namespace {

constexpr Index kWide = 128;
constexpr Index kCopies = 2;

}  // namespace

Index CubePlan::l1_bytes(const Dims& dims) const {
  return tiling.l1_bytes(DType::f16) + block_bytes +
         resident * dims.global_keys() * dims.dim * size_of(DType::f16);
}

CubePlan CubePlan::filled(const Chip& chip, const Dims& dims) const {
  const Index room = chip.usable(Buffer::L1) - tiling.l1_bytes(DType::f16) - block_bytes;
  return {tiling, block_bytes,
          Resident::copies_within(room, DType::f16, dims.global_keys(), dims.dim)};
}

void CubePlan::require(const Tik& tik, const Dims& dims, std::string_view mend) const {
  require_tiling(tik, DType::f16, tiling, mend);
  require_room(tik, Buffer::L1, l1_bytes(dims), "the loads and the resident operands", mend);
}

CubePlan SampledProduct::plan(const Tik& tik, const Dims& dims, Index rows) {
  // L0C holds as many tiles as it can, so that the cube runs on while the vector unit is busy.
  const Tiling tiling{.m = rows,
                      .n = kWide,
                      .k = kWide,
                      .l1_ka = kWide,
                      .l1_kb = kWide,
                      .l1_buffers = 3,
                      .accumulators = 32};
  const Index block_bytes = 2 * kCopies * kBlock * dims.dim * size_of(DType::f16);
  const CubePlan plan = CubePlan{tiling, block_bytes}.filled(tik.chip(), dims);
  plan.require(tik, dims, "Lower dim");
  return plan;
}

SampledProduct::SampledProduct(Core& core, const Dims& dims, const CubePlan& plan, Source at)
    : core_(core),
      gemm_(core, DType::f16, plan.tiling, at),
      queries_(core, "queries", DType::f16, kBlock, dims.dim, kCopies, at),
      local_keys_(core, "local_keys", DType::f16, kBlock, dims.dim, kCopies, at),
      global_keys_(core, "global_keys", DType::f16, dims.global_keys(), dims.dim, plan.resident,
                   at) {}

void SampledProduct::multiply(const SparseRows& out, const Tokens& queries, const Tokens& keys,
                              Index head, Index block, Index first_row, Source at) {
  const Scope frame = core_.frame(at);
  // What is needed first is loaded last, so one flag covers all three.
  const Matrix global = global_keys_.hold(keys.global(head).t(), Side::b);
  const Matrix local = local_keys_.hold(keys.local(head, block).t(), Side::b);
  const Matrix rows =
      queries_.hold(queries.local(head, block), Side::a).row_block(first_row, out.local.rows());
  gemm_.multiply(out.local, rows, local);
  gemm_.multiply(out.global, rows, global);
}

Tiling WeightedSum::usual_tiling(const Chip& chip, const Dims& dims) {
  const Index depth = dims.dim <= kWide ? kWide : kWide / 2;
  return {.m = kBlock,
          .n = dims.dim,
          .k = depth,
          .l1_ka = std::min(4 * kWide, round_up(dims.global_keys(), depth)),
          .l1_kb = kWide,
          .l1_buffers = 2,
          .unit_flag = chip.features.unit_flag};
}

CubePlan WeightedSum::plan(const Chip& chip, const Dims& dims, const Tiling& tiling) {
  const Index block_bytes = tiling.l1_buffers * kBlock * (kBlock + dims.dim) * size_of(DType::f16);
  return CubePlan{tiling, block_bytes}.filled(chip, dims);
}

WeightedSum::WeightedSum(Core& core, const Dims& dims, const CubePlan& plan, Source at)
    : core_(core),
      rows_(plan.tiling.m),
      gemm_(core, dims.dtype, plan.tiling, at),
      local_weights_(core, "local_weights", dims.dtype, kBlock, kBlock, plan.tiling.l1_buffers, at),
      local_values_(core, "local_values", dims.dtype, kBlock, dims.dim, plan.tiling.l1_buffers, at),
      global_values_(core, "global_values", dims.dtype, dims.global_keys(), dims.dim, plan.resident,
                     at) {}

// The result is computed transposed, which is how it is stored. A block's global strip gathers from
// every query and from its own block; the rest of the block only from the latter.
void launch_sum_over_queries(Tik& tik, const Tokens& out, const Sparse& weights,
                             const Tokens& queries, Source at) {
  const Dims& dims = weights.dims;
  const Index cores = tik.chip().cube_cores;
  const Index run = std::min({ceil_div(dims.all_blocks(), cores), kWide / kStrip, dims.blocks()});
  const Index runs = ceil_div(dims.blocks(), run);
  const Tiling tiling{
      .m = dims.dim, .n = kWide, .k = kBlock, .l1_ka = kBlock, .l1_kb = kBlock, .l1_buffers = 6};
  require_tiling(tik, DType::f16, tiling, "Lower dim");

  const auto sum_run = [&](BlockGemm& gemm, Index head, Extent blocks) {
    const Index strip = kStrip * dims.strip(head);
    const auto transposed = [&](Index block) { return queries.local(head, block).t(); };
    const auto global_part = [&](const Matrix& all) {
      return all.col_block(kStrip * blocks.begin, kStrip * blocks.size);
    };
    std::vector<Term> terms;
    terms.reserve(dims.blocks() + blocks.size);
    for (Index block = 0; block < dims.blocks(); ++block)
      terms.push_back({transposed(block), global_part(weights.of(head, block).global)});
    for (Index block = blocks.begin; block < blocks.end(); ++block) {
      terms.push_back({transposed(block), weights.of(head, block).local.col_block(strip, kStrip),
                       kStrip * (block - blocks.begin)});
    }
    gemm.multiply(global_part(out.global(head).t()), terms);

    for (Index block = blocks.begin; block < blocks.end(); ++block) {
      for (const auto [first, count] : {Extent{0, strip}, Extent{strip + kStrip, kBlock}}) {
        gemm.multiply(out.local(head, block).t().col_block(first, count), transposed(block),
                      weights.of(head, block).local.col_block(first, count));
      }
    }
  };
  const auto body = [&](Core& core) {
    const Scope frame = core.frame(at);
    BlockGemm gemm(core, DType::f16, tiling);
    const Extent own = block_share(core, dims.all_heads() * runs);
    for (Index job = own.begin; job < own.end(); ++job)
      sum_run(gemm, job / runs, share(dims.blocks(), job % runs, runs));
  };
  tik.launch(Unit::cube, std::min(cores, dims.all_heads() * runs), body, at);
}

}  // namespace tiksim::attention
