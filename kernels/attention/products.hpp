// The three products of which every step of sparse attention, forward or backward, is made.
#pragma once

#include "attention/layouts.hpp"

namespace tiksim::attention {

/// How a core spends its L1.
struct CubePlan {
  Tiling tiling;
  /// For the operands of single blocks of queries, which are loaded whole.
  Index block_bytes = 0;
  /// Copies of a head's global keys or values that stay in L1. With none they are streamed.
  Index resident = 0;

  Index l1_bytes(const Dims& dims) const;
  /// With as many resident copies as fit.
  CubePlan filled(const Chip& chip, const Dims& dims) const;
  void require(const Tik& tik, const Dims& dims, std::string_view mend) const;
};

/// Dense x dense to sparse: each query against its keys.
class SampledProduct {
 public:
  /// For up to `rows` queries at a time.
  static CubePlan plan(const Tik& tik, const Dims& dims, Index rows);

  SampledProduct(Core& core, const Dims& dims, const CubePlan& plan, Source at = Source::current());

  /// `out` has the block's queries from `first_row` on.
  void multiply(const SparseRows& out, const Tokens& queries, const Tokens& keys, Index head,
                Index block, Index first_row, Source at = Source::current());

 private:
  Core& core_;
  BlockGemm gemm_;
  Resident queries_;
  Resident local_keys_;
  Resident global_keys_;
};

/// Sparse x dense: each query's weighted sum of its keys' values.
class WeightedSum {
 public:
  static Tiling usual_tiling(const Chip& chip, const Dims& dims);
  static CubePlan plan(const Chip& chip, const Dims& dims, const Tiling& tiling);

  WeightedSum(Core& core, const Dims& dims, const CubePlan& plan, Source at = Source::current());

  void multiply(const Tokens& out, const Sparse& weights, const Tokens& values, Index head,
                Index block, Source at = Source::current());

 private:
  Core& core_;
  BlockGemm gemm_;
  Resident local_weights_;
  Resident local_values_;
  Resident global_values_;
};

/// Transposed sparse x dense, as one launch: each key's weighted sum over the queries that see it,
/// rounded once. `out` is stored like v.
void launch_sum_over_queries(Tik& tik, const Tokens& out, const Sparse& weights,
                             const Tokens& queries, Source at = Source::current());

/// Calls `visit(head, block)` for this core's run of query blocks.
void for_each_own_block(const Core& core, const Dims& dims,
                        const std::function<void(Index, Index)>& visit);

}  // namespace tiksim::attention
