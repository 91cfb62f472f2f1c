// The sizes of the attention family, and its tensors in MindSpore's device layouts.
#pragma once

#include "tiksim/tiles.hpp"

namespace tiksim::attention {

using namespace tiles;

inline constexpr Index kBlock = 64;  ///< Tokens of a block.
inline constexpr Index kStrip = 16;  ///< Tokens of each block that a head's queries all see.

/// Heads are numbered through the whole batch: head h of sequence b is b * heads + h.
struct Dims {
  Index batch = 0;
  Index heads = 0;
  Index seq = 0;
  Index dim = 0;
  DType dtype = DType::f16;

  Index all_heads() const { return batch * heads; }
  Index blocks() const { return ceil_div(seq, kBlock); }
  Index all_blocks() const { return all_heads() * blocks(); }
  Index global_keys() const { return kStrip * blocks(); }
  /// The keys of one query: the global ones, and those of its own block.
  Index keys() const { return global_keys() + kBlock; }
  /// The strip of each block that the head sees.
  Index strip(Index head) const { return 3 - head % heads % 4; }
};

/// Declares batch, heads, seq and dim, for tensors in the device layouts or else row-major.
Dims declare_dims(Tik& tik, Range seq = {kBlock, 8192, kBlock}, bool in_rows = false);

/// The sizes of sparse_attention.
struct FusedShape : Dims {
  Index kv_heads = 0;
  Index kv_seq = 0;

  /// The queries are the last tokens, and so many come before them.
  Index earlier_tokens() const { return kv_seq - seq; }
};

FusedShape declare_fused_shape(Tik& tik);

/// The sizes of paged_attention.
struct PagedShape {
  Index batch = 0;
  Index heads = 0;
  Index kv_heads = 0;
  Index dim = 0;
  Index page_size = 0;
  Index table_pages = 0;
  Index pages = 0;
  DType dtype = DType::f16;

  /// A cache with a row for each token, which holds all its heads.
  Matrix tokens_of(const Gm<>& cache) const {
    return row_major(cache, pages * page_size, kv_heads * dim);
  }
};

void require_whole_groups(const Tik& tik, Index heads, Index kv_heads);

/// Refuses more work than library kernels take on, for `keys` keys a query.
void require_bounded_work(const Tik& tik, const Dims& dims, Index keys);

/// A seq x dim matrix for each head.
class Tokens {
 public:
  enum class Storage : std::uint8_t {
    like_q,   ///< One zN matrix of all tokens by all heads' dimensions.
    like_v,   ///< The same as nZ.
    like_y,   ///< A zN matrix for each head.
    in_rows,  ///< A row-major matrix for each head.
  };

  static Tokens input(Tik& tik, const Dims& dims, std::string_view name, Storage storage,
                      Source at = Source::current());
  static Tokens output(Tik& tik, const Dims& dims, std::string_view name, Storage storage,
                       Source at = Source::current());

  /// The same tokens, where `heads` has a member for each head in any layout.
  Tokens stored_as(const Matrix& heads) const;

  const Gm<>& tensor() const { return tensor_; }
  Matrix of(Index head) const;
  Matrix local(Index head, Index block) const { return of(head).row_block(kBlock * block, kBlock); }
  Matrix global(Index head) const { return of(head).strips(dims_.strip(head), kBlock / kStrip); }

 private:
  Tokens(const Dims& dims, Storage storage, Gm<> tensor)
      : dims_(dims), storage_(storage), tensor_(tensor) {
    if (storage == Storage::in_rows) heads_ = row_major(tensor);
  }

  Dims dims_;
  Storage storage_;
  Gm<> tensor_;
  std::optional<Matrix> heads_;
};

/// Rows of scores or weights: against their own block's keys, and against the global ones.
struct SparseRows {
  Matrix local;
  Matrix global;

  SparseRows row_block(Index first, Index count) const {
    return {local.row_block(first, count), global.row_block(first, count)};
  }
};

/// The two parts of a matrix that holds a query's global keys first.
SparseRows split_keys(const Matrix& joined);

/// A value for each query and each of its keys, in a zN matrix for each head and block.
struct Sparse {
  using Names = std::pair<std::string_view, std::string_view>;

  static Sparse input(Tik& tik, const Dims& dims, Names names, const GmOptions& options = {},
                      Source at = Source::current());
  static Sparse output(Tik& tik, const Dims& dims, Names names, Source at = Source::current());
  static Sparse workspace(Tik& tik, const Dims& dims, Names names, Source at = Source::current());

  /// Row-major instead: [batch, heads, seq, keys].
  static Sparse input_in_rows(Tik& tik, const Dims& dims, Names names,
                              Source at = Source::current());

  SparseRows of(Index head, Index block) const;

  Dims dims;
  Gm<> local;
  Gm<> global;
  std::optional<SparseRows> heads = {};  ///< Outside the device layout: a member for each head.
};

/// What is added to the scores, the same for every head. By default the layer's causal masks.
class Masks {
 public:
  Masks(Tik& tik, const Dims& dims);

  SparseRows of(Index head, Index block) const;

 private:
  Dims dims_;
  Gm<> local_;
  Gm<> global_;
};

}  // namespace tiksim::attention
