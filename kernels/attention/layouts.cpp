#include "attention/layouts.hpp"

#include <fmt/format.h>

#include "tiksim/tiles/sizes.hpp"

namespace tiksim::attention {
namespace {

constexpr float kMaskedOut = -10000;

Shape shape_of(const Dims& d, Tokens::Storage storage) {
  const Index tokens = d.batch * d.seq / 16;
  const Index width = d.heads * d.dim / 16;
  if (storage == Tokens::Storage::in_rows) return {d.batch, d.heads, d.seq, d.dim};
  if (storage == Tokens::Storage::like_q) return {width, tokens, 16, 16};
  if (storage == Tokens::Storage::like_v) return {tokens, width, 16, 16};
  return {d.batch, d.heads, d.dim / 16, d.seq / 16, 16, 16};
}

Shape sparse_shape(const Dims& d, Index keys) {
  return {d.batch, d.heads, d.blocks(), keys / 16, kBlock / 16, 16, 16};
}

/// Fills a mask that is a stack of `tiled` matrices with `rows` rows.
GmOptions mask_where(Index rows, std::function<bool(Index row, Index col)> visible) {
  return {.generate = [rows, visible = std::move(visible)](Array& mask, Random&) {
    const auto values = mask.as<float>();
    for (Index i = 0; i < mask.size(); ++i)
      values[i] = visible(i / 16 % rows, i / (16 * rows) * 16 + i % 16) ? 0 : kMaskedOut;
  }};
}

}  // namespace

Dims declare_dims(Tik& tik, Range seq, bool in_rows) {
  // Where the sizes show, in each tensor of the family that has them.
  const auto in_each = [](std::vector<std::string> inputs, SizeIn place,
                          std::vector<SizeIn> more = {}) {
    for (std::string& input : inputs) {
      place.input = std::move(input);
      more.push_back(place);
    }
    return more;
  };
  const std::vector<std::string> weights{"w1",       "w2",       "p_local",
                                         "p_global", "dp_local", "dp_global"};
  const std::vector<std::string> all_rows{"q", "w1", "w2", "v"};
  Dims dims;
  dims.batch =
      size_param(tik, "batch", 1, "sequences", {1, 65535},
                 in_rows ? in_each({"q", "k", "v", "w1", "w2"}, {"", -4})
                         : in_each(weights, {"", -7}, {{"dy", -6}, {"local_mask", -3, 1, 4}}));
  dims.heads =
      size_param(tik, "heads", 4, "attention heads", {1, 65535},
                 in_rows ? in_each(all_rows, {"", -3}) : in_each(weights, {"", -6}, {{"dy", -5}}));
  dims.seq = size_param(tik, "seq", 1024, "tokens of a sequence", seq,
                        in_rows ? in_each(all_rows, {"", -2})
                                : in_each(weights, {"", -5, kBlock},
                                          {{"dy", -3, 16},
                                           {"q", -3, 16, dims.batch},
                                           {"k", -3, 16, dims.batch},
                                           {"v", -4, 16, dims.batch},
                                           {"local_mask", -4, 16}}));
  dims.dim = size_param(tik, "dim", 128, "the width of a head", {16, 256, 16},
                        in_rows ? in_each({"q", "k", "v"}, {"", -1})
                                : in_each({"q", "k"}, {"", -4, 16, dims.heads},
                                          {{"dy", -4, 16}, {"v", -3, 16, dims.heads}}));
  return dims;
}

FusedShape declare_fused_shape(Tik& tik) {
  FusedShape shape{declare_dims(tik, {1, 131072}, true)};
  shape.dtype = type_param(tik, "dtype", DType::f16, "the type of q, k, v and y",
                           {DType::f16, DType::bf16}, {"q", "k", "v"});
  shape.kv_heads =
      size_param(tik, "kv_heads", shape.heads, "key heads, each for a group of query heads",
                 {1, 65535}, {{"k", -3}, {"v", -3}});
  shape.kv_seq =
      size_param(tik, "kv_seq", shape.seq, "keys of a sequence, whose last tokens are the queries",
                 {1, 1 << 20}, {{"k", -2}, {"v", -2}});
  require_whole_groups(tik, shape.heads, shape.kv_heads);
  return shape;
}

void require_whole_groups(const Tik& tik, Index heads, Index kv_heads) {
  if (heads % kv_heads == 0) return;
  tik.refuse(
      fmt::format("heads is {}, but must be a multiple of kv_heads, which is {}", heads, kv_heads));
}

void require_bounded_work(const Tik& tik, const Dims& dims, Index keys) {
  require_steps(tik, {dims.all_blocks(), ceil_div(keys, kBlock)}, "Lower batch, heads or seq");
}

Tokens Tokens::input(Tik& tik, const Dims& dims, std::string_view name, Storage storage,
                     Source at) {
  return {dims, storage, tik.input(dims.dtype, name, shape_of(dims, storage), {}, at)};
}

Tokens Tokens::output(Tik& tik, const Dims& dims, std::string_view name, Storage storage,
                      Source at) {
  return {dims, storage, tik.output(dims.dtype, name, shape_of(dims, storage), {}, at)};
}

Tokens Tokens::stored_as(const Matrix& heads) const {
  Tokens other = *this;
  other.heads_ = heads;
  return other;
}

Matrix Tokens::of(Index head) const {
  if (heads_) return heads_->member(head);
  const auto [batch, heads, seq, dim, dtype] = dims_;
  if (storage_ == Storage::like_y) return zn(tensor_[head * seq * dim], seq, dim);
  const Matrix all = storage_ == Storage::like_q ? zn(tensor_, batch * seq, heads * dim)
                                                 : zn(tensor_, heads * dim, batch * seq).t();
  return all.block({head / heads * seq, seq}, {head % heads * dim, dim});
}

SparseRows split_keys(const Matrix& joined) {
  const Index global_keys = joined.cols() - kBlock;
  return {joined.col_block(global_keys, kBlock), joined.col_block(0, global_keys)};
}

Sparse Sparse::input(Tik& tik, const Dims& dims, Names names, const GmOptions& options, Source at) {
  return {dims, tik.input(dims.dtype, names.first, sparse_shape(dims, kBlock), options, at),
          tik.input(dims.dtype, names.second, sparse_shape(dims, dims.global_keys()), options, at)};
}

Sparse Sparse::output(Tik& tik, const Dims& dims, Names names, Source at) {
  return {dims, tik.output(dims.dtype, names.first, sparse_shape(dims, kBlock), {}, at),
          tik.output(dims.dtype, names.second, sparse_shape(dims, dims.global_keys()), {}, at)};
}

Sparse Sparse::workspace(Tik& tik, const Dims& dims, Names names, Source at) {
  return {dims, tik.workspace(dims.dtype, names.first, sparse_shape(dims, kBlock), {}, at),
          tik.workspace(dims.dtype, names.second, sparse_shape(dims, dims.global_keys()), {}, at)};
}

Sparse Sparse::input_in_rows(Tik& tik, const Dims& dims, Names names, Source at) {
  const auto declare = [&](std::string_view name, Index keys) {
    return tik.input(dims.dtype, name, {dims.batch, dims.heads, dims.seq, keys}, {}, at);
  };
  Sparse sparse{dims, declare(names.first, kBlock), declare(names.second, dims.global_keys())};
  sparse.heads = {row_major(sparse.local), row_major(sparse.global)};
  return sparse;
}

SparseRows Sparse::of(Index head, Index block) const {
  if (heads)
    return SparseRows{heads->local.member(head), heads->global.member(head)}.row_block(
        block * kBlock, kBlock);
  const Index first_query = (head * dims.blocks() + block) * kBlock;
  return {zn(local[first_query * kBlock], kBlock, kBlock),
          zn(global[first_query * dims.global_keys()], kBlock, dims.global_keys())};
}

Masks::Masks(Tik& tik, const Dims& dims) : dims_(dims) {
  const auto not_later = [](Index row, Index key) { return key % kBlock <= row % kBlock; };
  const auto earlier_block = [keys = dims.global_keys()](Index query, Index key) {
    return key % keys / kStrip < query / kBlock;
  };
  local_ = tik.input(DType::f32, "local_mask", {dims.seq / 16, dims.batch * kBlock / 16, 16, 16},
                     mask_where(dims.batch * kBlock, not_later));
  global_ = tik.input(DType::f32, "global_mask",
                      {dims.batch * dims.global_keys() / 16, dims.seq / 16, 16, 16},
                      mask_where(dims.seq, earlier_block));
}

SparseRows Masks::of(Index head, Index block) const {
  const Index sequence = head / dims_.heads;
  const Index keys = dims_.global_keys();
  return {tiled(local_, dims_.batch * kBlock, dims_.seq)
              .block({sequence * kBlock, kBlock}, {block * kBlock, kBlock}),
          tiled(global_[sequence * dims_.seq * keys], dims_.seq, keys)
              .row_block(block * kBlock, kBlock)};
}

}  // namespace tiksim::attention
