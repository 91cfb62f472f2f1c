#include "attention/host_reference.hpp"

#include <algorithm>
#include <cmath>

namespace tiksim::attention {
namespace {

/// A block's queries by their keys, global ones first.
using BlockRows = std::function<HostMatrix(Index head, Index block)>;

/// The token that is key `j` of a block's queries.
Index token_of(const Dims& dims, Index head, Index block, Index j) {
  if (j >= dims.global_keys()) return 64 * block + j - dims.global_keys();
  return 64 * (j / 16) + 16 * (3 - head % dims.heads % 4) + j % 16;
}

HostMatrix keys_of(const Dims& dims, const HostMatrix& tokens, Index head, Index block) {
  std::vector<Index> rows(dims.keys());
  for (Index j = 0; j < dims.keys(); ++j) rows[j] = token_of(dims, head, block, j);
  return gathered(tokens, rows);
}

HostMatrix joined(Tik& tik, const SparseRows& rows) {
  const HostMatrix global = host_matrix(tik, rows.global);
  const HostMatrix local = host_matrix(tik, rows.local);
  HostMatrix both(kBlock, global.cols + kBlock);
  for (Index i = 0; i < kBlock; ++i) {
    std::copy_n(&global.values[i * global.cols], global.cols, &both(i, 0));
    std::copy_n(&local.values[i * kBlock], kBlock, &both(i, global.cols));
  }
  return both;
}

BlockRows rows_of(Tik& tik, const Sparse& input) {
  return [&](Index head, Index block) { return joined(tik, input.of(head, block)); };
}

std::vector<double> weighted_sums(Tik& tik, const Dims& dims, const Tokens& out,
                                  const BlockRows& weights, const Tokens& values) {
  std::vector<double> result(out.tensor().size());
  for (Index head = 0; head < dims.all_heads(); ++head) {
    const HostMatrix tokens = host_matrix(tik, values.of(head));
    for (Index block = 0; block < dims.blocks(); ++block) {
      scatter(result, out.local(head, block),
              product(weights(head, block), keys_of(dims, tokens, head, block)));
    }
  }
  return result;
}

std::vector<double> sums_over_queries(Tik& tik, const Dims& dims, const Tokens& out,
                                      const BlockRows& weights, const Tokens& queries) {
  std::vector<double> result(out.tensor().size());
  for (Index head = 0; head < dims.all_heads(); ++head) {
    HostMatrix sums(dims.seq, dims.dim);
    for (Index block = 0; block < dims.blocks(); ++block) {
      const HostMatrix part =
          product(weights(head, block).t(), host_matrix(tik, queries.local(head, block)));
      for (Index j = 0; j < part.rows; ++j) {
        const Index token = token_of(dims, head, block, j);
        for (Index d = 0; d < dims.dim; ++d) sums(token, d) += part(j, d);
      }
    }
    scatter(result, out.of(head), sums);
  }
  return result;
}

/// Declares both parts of `out` to be queries x keysT, after `finish` has changed each block.
void expect_sampled(Tik& tik, const Sparse& out, Tolerance tolerance, const Tokens& queries,
                    const Tokens& keys,
                    const std::function<void(HostMatrix&, Index, Index)>& finish) {
  const Dims& dims = out.dims;
  std::vector<double> global;
  tik.reference(out.local, tolerance, [&] {
    std::vector<double> local(out.local.size());
    global.resize(out.global.size());
    for (Index head = 0; head < dims.all_heads(); ++head) {
      const HostMatrix tokens = host_matrix(tik, keys.of(head));
      for (Index block = 0; block < dims.blocks(); ++block) {
        HostMatrix rows = product(host_matrix(tik, queries.local(head, block)),
                                  keys_of(dims, tokens, head, block).t());
        finish(rows, head, block);
        scatter(global, out.of(head, block).global, rows);
        HostMatrix own(kBlock, kBlock);
        for (Index i = 0; i < kBlock; ++i)
          std::copy_n(&rows(i, dims.global_keys()), kBlock, &own(i, 0));
        scatter(local, out.of(head, block).local, own);
      }
    }
    return local;
  });
  tik.reference(out.global, tolerance, [&] { return std::move(global); });
}

Tolerance tolerance_of_sum(Tik& tik, Index terms, const Gm<>& a, const Gm<>& b) {
  return sum_tolerance(b.dtype(), terms, typical_size(tik, a) * typical_size(tik, b));
}

}  // namespace

HostMatrix gathered(const HostMatrix& all, const std::vector<Index>& rows) {
  HostMatrix picked(std::ssize(rows), all.cols);
  for (Index i = 0; i < picked.rows; ++i)
    std::copy_n(&all.values[rows[i] * all.cols], all.cols, &picked(i, 0));
  return picked;
}

void softmax_rows(HostMatrix& scores) {
  for (Index i = 0; i < scores.rows; ++i) {
    const std::span row(&scores(i, 0), scores.cols);
    const double largest = std::max<double>(std::ranges::max(row), kLowestMaximum);
    double sum = 0;
    for (double& score : row) sum += score = std::exp(score - largest);
    for (double& weight : row) weight /= std::max(sum, 1.0);
  }
}

Tolerance tolerance_after_rounding(Tik& tik, Index terms, const Gm<>& other_factor) {
  Tolerance tolerance = rounding_tolerance(other_factor.dtype());
  tolerance.absolute *= 1 + 4 * std::sqrt(terms) * typical_size(tik, other_factor);
  tolerance.of_nearby = 2 * spacing_of(other_factor.dtype());
  return tolerance;
}

void expect_dsd(Tik& tik, const Tokens& y, const Sparse& weights, const Tokens& v) {
  const Dims& dims = weights.dims;
  tik.reference(y.tensor(), tolerance_of_sum(tik, dims.keys(), weights.local, v.tensor()),
                [&] { return weighted_sums(tik, dims, y, rows_of(tik, weights), v); });
}

void expect_dds(Tik& tik, const Sparse& p, const Tokens& q, const Tokens& k, const Masks& masks) {
  // The weights inherit their scores' errors: of the sum, and near -10,000 an f32 spacing of 0.001.
  const double of_sum = tolerance_of_sum(tik, p.dims.dim, q.tensor(), k.tensor()).absolute;
  const Tolerance tolerance{.absolute = 0x1p-24, .relative = 0.004 + of_sum};
  expect_sampled(tik, p, tolerance, q, k, [&](HostMatrix& scores, Index head, Index block) {
    const HostMatrix mask = joined(tik, masks.of(head, block));
    for (std::size_t i = 0; i < mask.values.size(); ++i)
      scores.values[i] = static_cast<float>(scores.values[i] + mask.values[i]);
    softmax_rows(scores);
  });
}

void expect_dsd_grad(Tik& tik, const Sparse& dweights, const Tokens& dv, const Sparse& weights,
                     const Tokens& v, const Tokens& dy) {
  const Dims& dims = weights.dims;
  expect_sampled(tik, dweights, tolerance_of_sum(tik, dims.dim, dy.tensor(), v.tensor()), dy, v,
                 [](HostMatrix&, Index, Index) {});
  tik.reference(dv.tensor(), tolerance_of_sum(tik, dims.seq + kBlock, weights.local, dy.tensor()),
                [&] { return sums_over_queries(tik, dims, dv, rows_of(tik, weights), dy); });
}

void expect_dds_grad(Tik& tik, const Tokens& dq, const Tokens& dk, const Tokens& q, const Tokens& k,
                     const Sparse& p, const Sparse& dp) {
  const Dims& dims = p.dims;
  const BlockRows dz = [&](Index head, Index block) {
    const HostMatrix weights = joined(tik, p.of(head, block));
    HostMatrix rows = joined(tik, dp.of(head, block));
    for (Index i = 0; i < rows.rows; ++i) {
      double mean = 0;
      for (Index j = 0; j < rows.cols; ++j) mean += weights(i, j) * rows(i, j);
      for (Index j = 0; j < rows.cols; ++j) rows(i, j) = weights(i, j) * (rows(i, j) - mean);
    }
    return rows;
  };
  tik.reference(dq.tensor(), tolerance_after_rounding(tik, dims.keys(), k.tensor()),
                [&] { return weighted_sums(tik, dims, dq, dz, k); });
  tik.reference(dk.tensor(), tolerance_after_rounding(tik, dims.seq, q.tensor()),
                [&] { return sums_over_queries(tik, dims, dk, dz, q); });
}

}  // namespace tiksim::attention
