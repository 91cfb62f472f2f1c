// y = softmax(scale q x kT) x v over the keys that a pattern allows, without storing the weights.
// A pattern is a list of keys for each tile of queries. flash/flash.cpp goes through the lists.
#include <fmt/format.h>

#include <algorithm>

#include "attention/block_index.hpp"
#include "attention/flash/flash.hpp"
#include "attention/fused_reference.hpp"

namespace tiksim::attention {
namespace {

using flash::Job;
using flash::Jobs;
using flash::KeyRun;

/// q and y have a member for each query head, and k and v one for each key head.
struct Operands {
  FusedShape shape;
  Matrix q;
  Matrix k;
  Matrix v;
  Matrix y;

  Index bytes_of_head() const { return 2 * shape.kv_seq * shape.dim * size_of(shape.dtype); }
  Job job(Index member, Extent rows, Index keys) const {
    return {q.member(member).row_block(rows.begin, rows.size),
            y.member(member).row_block(rows.begin, rows.size), keys};
  }
  KeyRun keys(Index member, Extent tokens) const {
    const Index head = member / (q.members / k.members);
    return {k.member(head).row_block(tokens.begin, tokens.size),
            v.member(head).row_block(tokens.begin, tokens.size)};
  }
};

/// Early and late tiles take turns, so that under a causal mask neighbouring jobs even out.
Index tile_of(Index job, Index tiles) {
  const Index turn = job % tiles;
  return turn % 2 == 0 ? turn / 2 : tiles - 1 - turn / 2;
}

/// Every key; or under a causal mask, those up to the tile's last query.
Jobs dense_jobs(const Operands& all, Index tile, bool causal) {
  const Index tiles = ceil_div(all.q.rows(), tile);
  const auto at = [=](Index i) {
    const Extent rows = piece_of(all.q.rows(), tile_of(i, tiles), tile);
    const Index earlier = all.shape.earlier_tokens();
    Job job = all.job(i / tiles, rows, all.shape.kv_seq);
    if (!causal) return job;
    job.keys = earlier + std::min(rows.end(), all.shape.seq);
    job.seen_by_first = earlier + 1;
    job.first_row = rows.begin;
    if (all.q.rows() > all.shape.seq) job.period = all.shape.seq;
    return job;
  };
  const auto find_keys = [=](Core&, Index i, Extent keys) {
    return std::vector{all.keys(i / tiles, keys)};
  };
  return {all.q.members * tiles, at, find_keys, all.bytes_of_head()};
}

/// The head's strip of every earlier block, and then the queries' own block.
Jobs fixed_jobs(const Operands& all) {
  const Index earlier = all.shape.earlier_tokens();
  const Index tiles = ceil_div(all.shape.kv_seq, kBlock) - earlier / kBlock;
  const auto block_of = [=](Index i) { return earlier / kBlock + tile_of(i, tiles); };
  const auto at = [=](Index i) {
    const Extent own = piece_of(all.shape.kv_seq, block_of(i), kBlock);
    const Index first_token = std::max(own.begin, earlier);
    const Index global_keys = kStrip * block_of(i);
    Job job = all.job(i / tiles, {first_token - earlier, own.end() - first_token},
                      global_keys + own.size);
    job.seen_by_first = global_keys + first_token - own.begin + 1;
    const auto [k, v] = all.keys(i / tiles, {0, all.shape.kv_seq});
    const Index strip = all.shape.strip(i / tiles);
    job.common = {k.strips(strip, kBlock / kStrip), v.strips(strip, kBlock / kStrip)};
    job.common_keys = global_keys;
    return job;
  };
  const auto find_keys = [=](Core&, Index i, Extent keys) {
    const Index in_block = keys.begin - kStrip * block_of(i);
    return std::vector{all.keys(i / tiles, {kBlock * block_of(i) + in_block, keys.size})};
  };
  return {all.q.members * tiles, at, find_keys, all.bytes_of_head() * kStrip / kBlock};
}

/// The blocks that the mask names.
Jobs block_jobs(const Operands& all, const BlockIndex& index) {
  const Index tiles = all.shape.blocks();
  const Index rows_of_mask = all.shape.heads * tiles;
  const auto at = [=, &index](Index i) {
    return all.job(i / tiles, piece_of(all.shape.seq, i % tiles, kBlock),
                   index.keys_in(i % rows_of_mask));
  };
  const auto find_keys = [=, &index](Core& core, Index i, Extent keys) {
    std::vector<KeyRun> runs;
    for (const Extent tokens : index.find(core, i % rows_of_mask, keys))
      runs.push_back(all.keys(i / tiles, tokens));
    return runs;
  };
  return {all.q.members * tiles, at, find_keys, all.bytes_of_head()};
}

/// The query heads of a group have the same keys, so they can share a tile. That needs the same
/// list too, and a causal mask whose stairs span at most 16 keys.
Index heads_in_a_tile(const FusedShape& shape, const std::string& pattern) {
  const bool share = pattern == "dense" || (pattern == "causal" && shape.seq <= 16);
  return share ? shape.heads / shape.kv_heads : 1;
}

/// 128 queries load each key half as often as 64 do, but may leave cores without a tile.
std::vector<Index> tile_sizes(const Chip& chip, const std::string& pattern, Index members,
                              Index rows) {
  const bool any_size = pattern == "dense" || pattern == "causal";
  if (any_size && rows > kBlock && members * ceil_div(rows, 2 * kBlock) >= chip.cube_cores)
    return {2 * kBlock, kBlock};
  return {std::min(kBlock, round_up(rows, 16))};
}

}  // namespace

TIKSIM_KERNEL(sparse_attention, tik) {
  tik.summary("fused attention with an online softmax, skipping the blocks that a pattern masks");
  tik.remedies({{Advice::Topic::idle_cores, "Set split_keys."}});
  const FusedShape shape = declare_fused_shape(tik);
  const std::string pattern = tik.param("pattern", "fixed", "which keys a query sees",
                                        {"dense", "causal", "fixed", "blocks"});
  if (shape.kv_seq < shape.seq && (pattern == "causal" || pattern == "fixed")) {
    tik.refuse(
        fmt::format("under pattern={} the queries are the last of the keys' tokens, so kv_seq "
                    "must be at least seq, {}. It is {}",
                    pattern, shape.seq, shape.kv_seq));
  }
  const double scale = flash::declare_scale(tik, shape.dim);
  const Index rows = heads_in_a_tile(shape, pattern) * shape.seq;
  const Index members = shape.all_heads() * shape.seq / rows;
  require_steps(tik, {members, ceil_div(rows, 2 * kBlock)}, "Lower batch, heads or seq");
  const Index strips =
      pattern == "fixed" && shape.seq > kBlock ? kStrip * ceil_div(shape.kv_seq, kBlock) : 0;
  const flash::Tiles tiles = flash::declare_tiles(
      tik, shape.dtype, shape.dim, tile_sizes(tik.chip(), pattern, members, rows), strips);
  tik.figure("tile_queries", tiles.queries);

  const Gm<> q = tik.input(shape.dtype, "q", {shape.batch, shape.heads, shape.seq, shape.dim});
  const Shape of_keys{shape.batch, shape.kv_heads, shape.kv_seq, shape.dim};
  const Gm<> k = tik.input(shape.dtype, "k", of_keys);
  const Gm<> v = tik.input(shape.dtype, "v", of_keys);
  const Gm<> block_mask = declare_block_mask(tik, shape, pattern == "blocks");
  const Gm<> y = tik.output(shape.dtype, "y", q.shape());
  const Operands all{shape, cube_input(tik, row_major_batch(q, rows, shape.dim), Side::a),
                     cube_input(tik, row_major(k), Side::a), cube_input(tik, row_major(v), Side::a),
                     row_major_batch(y, rows, shape.dim)};

  if (pattern == "blocks") {
    const BlockIndex index(tik, block_mask, shape.kv_seq);
    flash::launch(tik, tiles, block_jobs(all, index), scale);
  } else {
    flash::launch(
        tik, tiles,
        pattern == "fixed" ? fixed_jobs(all) : dense_jobs(all, tiles.queries, pattern == "causal"),
        scale);
  }
  expect_attention(tik, shape, y, {q, k, v}, scale, pattern, block_mask);
}

}  // namespace tiksim::attention
