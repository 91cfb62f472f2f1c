#include "attention/original_schedule.hpp"

#include <algorithm>

namespace tiksim::attention {
namespace {

/// Global keys for each mmad. The original takes seq / 512 equal chunks, which is kept wherever it
/// divides the blocks and two copies fit in L0B.
Index chunk_keys(const Chip& chip, const Dims& dims) {
  const Index chunks = std::max<Index>(1, dims.seq / 512);
  const Index fitting = round_down(chip.usable(Buffer::L0B) / (2 * dims.dim * 2), 16);
  const Index original = dims.global_keys() / chunks;
  if (dims.blocks() % chunks == 0 && original <= fitting) return original;
  return std::clamp<Index>(fitting, 16, 128);
}

class HeadBuffers {
 public:
  /// `gathered` global values are in L1 at a time.
  HeadBuffers(Core& core, const Dims& dims, Index chunk, Index gathered)
      : core_(core),
        dims_(dims),
        chunk_(chunk),
        global_v_(core, "global_v", dims.dtype, gathered, dims.dim, 1),
        gathered_(gathered),
        local_v_(core.tensor<Buffer::L1>(dims.dtype, "local_v", {kBlock, dims.dim})),
        global_w_(core.tensor<Buffer::L1>(dims.dtype, "global_w", {kBlock, chunk})),
        local_w_(core.tensor<Buffer::L1>(dims.dtype, "local_w", {kBlock, kBlock})),
        sum_(core.l0c<float>("sum", {kBlock, dims.dim})) {
    if (!core.has_vector()) return;
    wide_ = core.ub<float>("wide", {kBlock, dims.dim});
    narrow_ = core.ub<half>("narrow", {kBlock, dims.dim});
  }

  void run(const Tokens& y, const Sparse& weights, const Tokens& v, Index head) {
    core_.for_range(0, dims_.blocks(), {.thread_num = 2}, [&](Index block) {
      const SparseRows rows = weights.of(head, block);
      for (Index key = 0; key < dims_.global_keys(); key += chunk_) {
        const Matrix part = v.global(head).row_block(round_down(key, gathered_), gathered_);
        const Matrix values = global_v_.hold(part, Side::b).row_block(key % gathered_, chunk_);
        add_product(global_w_, rows.global.col_block(key, chunk_), values, key > 0);
      }
      add_product(local_w_, rows.local, stage(core_, local_v_, v.local(head, block), Side::b),
                  true);
      store(y.local(head, block));
    });
  }

 private:
  Matrix sum() const { return tiled(sum_, kBlock, dims_.dim); }

  /// The weights are reordered to zZ on their way into L1, so one load2d moves each operand.
  void add_product(L1<> space, const Matrix& weights, const Matrix& values, bool accumulate,
                   Source at = Source::current()) {
    const Scope frame = core_.frame(at);
    const auto a = core_.tensor<Buffer::L0A>(dims_.dtype, "weights", {kBlock, weights.cols()});
    const auto b = core_.tensor<Buffer::L0B>(dims_.dtype, "values", {weights.cols(), dims_.dim});
    const Matrix reordered = zz(space, kBlock, weights.cols());
    copy(core_, reordered, weights);
    const Matrix a_tile = load(core_, a, reordered);
    const Matrix b_tile = load(core_, b, values);
    multiply(core_, sum(), a_tile, b_tile, {.accumulate = accumulate});
  }

  void store(const Matrix& y) {
    if (!core_.has_vector()) return copy(core_, y, sum());
    copy(core_, tiled(wide_, kBlock, dims_.dim), sum());
    convert(core_, narrow_, wide_, kBlock * dims_.dim);
    copy(core_, y, tiled(narrow_, kBlock, dims_.dim));
  }

  Core& core_;
  Dims dims_;
  Index chunk_;
  Resident global_v_;
  Index gathered_;
  Tensor<Buffer::L1> local_v_;
  Tensor<Buffer::L1> global_w_;
  Tensor<Buffer::L1> local_w_;
  Tensor<Buffer::L0C, float> sum_;
  Tensor<Buffer::UB, float> wide_;
  Tensor<Buffer::UB, half> narrow_;
};

}  // namespace

void launch_original_schedule(Tik& tik, const Tokens& y, const Sparse& weights, const Tokens& v) {
  const Dims& dims = weights.dims;
  const Chip& chip = tik.chip();
  const Index chunk = chunk_keys(chip, dims);
  const auto l1_bytes = [&](Index gathered) {
    return 2 * (gathered * dims.dim + kBlock * (dims.dim + chunk + kBlock));
  };
  const Index gathered =
      l1_bytes(dims.global_keys()) <= chip.usable(Buffer::L1) ? dims.global_keys() : chunk;
  const auto require = [&](Buffer buffer, Index bytes) {
    require_room(tik, buffer, bytes, "the reference schedule", "Lower dim, or use schedule=tuned");
  };
  require(Buffer::L1, l1_bytes(gathered));
  require(Buffer::L0A, 2 * 2 * kBlock * std::max(chunk, kBlock));
  require(Buffer::L0B, 2 * 2 * dims.dim * std::max(chunk, kBlock));
  require(Buffer::L0C, 4 * kBlock * dims.dim);
  if (!chip.split) require(Buffer::UB, 6 * kBlock * dims.dim);

  tik.launch(Unit::cube, std::min(dims.all_heads(), kMaxBlocks), [&](Core& core) {
    HeadBuffers buffers(core, dims, chunk, gathered);
    for (Index i = core.block_idx(); i < dims.all_heads(); i += core.block_num())
      buffers.run(y, weights, v, i % dims.batch * dims.heads + i / dims.batch);
  });
}

}  // namespace tiksim::attention
