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

  /// For the block's queries from `first_row` on, as many as a tile has. It is in dsd_matmul.cpp.
  void multiply(const Tokens& y, const Sparse& weights, const Tokens& v, Index head, Index block,
                Index first_row, Source at = Source::current());

 private:
  Core& core_;
  Index rows_;
  BlockGemm gemm_;
  Resident local_weights_;
  Resident local_values_;
  Resident global_values_;
};

/// Transposed sparse x dense, as one launch: each key's weighted sum over the queries that see it,
/// rounded once. `out` is stored like v.
void launch_sum_over_queries(Tik& tik, const Tokens& out, const Sparse& weights,
                             const Tokens& queries, Source at = Source::current());

/// The jobs of a launch: the queries of every head and block, `rows` at a time.
class QueryJobs {
 public:
  struct Job {
    Index head;
    Index block;
    Index first_row;
  };

  QueryJobs(const Dims& dims, Index rows)
      : rows_(rows), grid_{dims.all_heads(), dims.blocks(), ceil_div(kBlock, rows)} {}

  Index size() const { return element_count(grid_); }
  Job operator[](Index job) const {
    const Shape place = unravel(job, grid_);
    return {place[0], place[1], place[2] * rows_};
  }

 private:
  Index rows_;
  Shape grid_;
};

}  // namespace tiksim::attention
