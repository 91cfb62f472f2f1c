#include "attention/fused_reference.hpp"

#include <algorithm>
#include <limits>

#include "attention/host_reference.hpp"

namespace tiksim::attention {
namespace {

/// softmax(scale q x kT) x v, where query i gives weight only to the keys j that it `sees`.
HostMatrix attend_on_host(const HostMatrix& q, const HostMatrix& k, const HostMatrix& v,
                          double scale, const std::function<bool(Index i, Index j)>& sees) {
  if (k.rows == 0) return {q.rows, q.cols};
  HostMatrix scores = product(q, k.t());
  for (Index i = 0; i < scores.rows; ++i) {
    for (Index j = 0; j < scores.cols; ++j)
      scores(i, j) = sees(i, j) ? scale * scores(i, j) : -std::numeric_limits<double>::infinity();
  }
  softmax_rows(scores);
  return product(scores, v);
}

}  // namespace

void expect_attention(Tik& tik, const FusedShape& shape, const Gm<>& y,
                      const std::array<Gm<>, 3>& qkv, double scale, const std::string& pattern,
                      const Gm<>& block_mask) {
  const bool dense = pattern == "dense";
  const bool fixed = pattern == "fixed";
  const auto sees = [&](const Array* mask, Index head, Index query, Index j) {
    const Index h = head % shape.heads;
    if (mask != nullptr)
      return mask->get((h * shape.blocks() + query / 64) * mask->shape().back() + j / 64) != 0;
    const Index i = query + shape.kv_seq - shape.seq;
    return dense || (j <= i && (!fixed || j / 64 == i / 64 || j % 64 / 16 == 3 - h % 4));
  };
  tik.reference(y, tolerance_after_rounding(tik, shape.kv_seq, qkv[2]), [&] {
    const Array* mask = block_mask ? &tik.initial_values(block_mask) : nullptr;
    std::vector<double> result(y.size());
    for (Index head = 0; head < shape.all_heads(); ++head) {
      const Index key_head = head / (shape.heads / shape.kv_heads);
      const HostMatrix keys = host_matrix(tik, row_major(qkv[1]).member(key_head));
      const HostMatrix values = host_matrix(tik, row_major(qkv[2]).member(key_head));
      for (Index first = 0; first < shape.seq; first += kBlock) {
        const Matrix rows = row_major(y).member(head).row_block(first, kBlock);
        // These queries lie in at most two blocks of tokens. The last query of each block sees
        // every key that the others there do.
        const Index last = first + rows.rows() - 1;
        const Index before = std::max(
            first, last - (last + std::max<Index>(shape.earlier_tokens(), 0)) % kBlock - 1);
        std::vector<Index> seen;
        for (Index j = 0; j < shape.kv_seq; ++j) {
          if (sees(mask, head, last, j) || sees(mask, head, before, j)) seen.push_back(j);
        }
        scatter(result, rows,
                attend_on_host(
                    host_matrix(tik, row_major(qkv[0]).member(head).row_block(first, kBlock)),
                    gathered(keys, seen), gathered(values, seen), scale,
                    [&](Index i, Index j) { return sees(mask, head, first + i, seen[j]); }));
      }
    }
    return result;
  });
}

void expect_paged_attention(Tik& tik, const PagedShape& shape, const PagedTensors& tensors,
                            double scale) {
  const Index group = shape.heads / shape.kv_heads;
  const auto head_of = [&](const Gm<>& cache, Index sequence, Index head) {
    const Array& table = tik.initial_values(tensors.block_table);
    const Array& all = tik.initial_values(cache);
    HostMatrix rows(static_cast<Index>(tik.initial_values(tensors.seq_lens).get(sequence)),
                    shape.dim);
    for (Index token = 0; token < rows.rows; ++token) {
      const auto page =
          static_cast<Index>(table.get(sequence * shape.table_pages + token / shape.page_size));
      const Index slot = page * shape.page_size + token % shape.page_size;
      for (Index d = 0; d < shape.dim; ++d)
        rows(token, d) = all.get((slot * shape.kv_heads + head) * shape.dim + d);
    }
    return rows;
  };
  const Index longest = shape.table_pages * shape.page_size;
  tik.reference(tensors.y, tolerance_after_rounding(tik, longest, tensors.v_cache), [&] {
    std::vector<double> result(tensors.y.size());
    for (Index i = 0; i < shape.batch * shape.kv_heads; ++i) {
      const Index sequence = i / shape.kv_heads;
      const Index head = i % shape.kv_heads;
      scatter(
          result, row_major_batch(tensors.y, group, shape.dim).member(i),
          attend_on_host(host_matrix(tik, row_major_batch(tensors.q, group, shape.dim).member(i)),
                         head_of(tensors.k_cache, sequence, head),
                         head_of(tensors.v_cache, sequence, head), scale,
                         [](Index, Index) { return true; }));
    }
    return result;
  });
}

}  // namespace tiksim::attention
