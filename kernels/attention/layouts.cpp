#include "attention/layouts.hpp"

namespace tiksim::attention {
namespace {

constexpr float kMaskedOut = -10000;

Shape shape_of(const Dims& d, Tokens::Storage storage) {
  const Index tokens = d.batch * d.seq / 16;
  const Index width = d.heads * d.dim / 16;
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

Dims declare_dims(Tik& tik, Range seq) {
  return {.batch = tik.param("batch", 1, "sequences", {1, 65535}),
          .heads = tik.param("heads", 4, "attention heads", {1, 65535}),
          .seq = tik.param("seq", 1024, "tokens of a sequence", seq),
          .dim = tik.param("dim", 128, "the width of a head", {16, 256, 16})};
}

void require_bounded_work(const Tik& tik, const Dims& dims, Index keys) {
  require_steps(tik, {dims.all_blocks(), ceil_div(keys, kBlock)}, "Lower batch, heads or seq");
}

Tokens Tokens::input(Tik& tik, const Dims& dims, std::string_view name, Storage storage,
                     Source at) {
  return {dims, storage, tik.input(DType::f16, name, shape_of(dims, storage), {}, at)};
}

Tokens Tokens::output(Tik& tik, const Dims& dims, std::string_view name, Storage storage,
                      Source at) {
  return {dims, storage, tik.output(DType::f16, name, shape_of(dims, storage), {}, at)};
}

Matrix Tokens::of(Index head) const {
  const auto [batch, heads, seq, dim] = dims_;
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
  return {dims, tik.input(DType::f16, names.first, sparse_shape(dims, kBlock), options, at),
          tik.input(DType::f16, names.second, sparse_shape(dims, dims.global_keys()), options, at)};
}

Sparse Sparse::output(Tik& tik, const Dims& dims, Names names, Source at) {
  return {dims, tik.output(DType::f16, names.first, sparse_shape(dims, kBlock), {}, at),
          tik.output(DType::f16, names.second, sparse_shape(dims, dims.global_keys()), {}, at)};
}

Sparse Sparse::workspace(Tik& tik, const Dims& dims, Names names, Source at) {
  return {dims, tik.workspace(DType::f16, names.first, sparse_shape(dims, kBlock), {}, at),
          tik.workspace(DType::f16, names.second, sparse_shape(dims, dims.global_keys()), {}, at)};
}

SparseRows Sparse::of(Index head, Index block) const {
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
