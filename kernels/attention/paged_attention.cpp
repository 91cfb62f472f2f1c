// One step of decoding, as serving engines have it: y = softmax(scale q x kT) x v for one query of
// each sequence and head. The keys and values lie in pages of a shared cache, and each sequence has
// its own length. flash/flash.cpp goes through the keys.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "attention/flash/flash.hpp"
#include "attention/fused_reference.hpp"
#include "tiksim/tiles/sizes.hpp"

namespace tiksim::attention {
namespace {

/// A job is one sequence and `together` key heads, with their query heads as its rows. q and y have
/// a member for each such set of heads.
flash::Jobs paged_jobs(const PagedShape& shape, const Matrix& q, const Matrix& k_cache,
                       const Matrix& v_cache, const Gm<std::int32_t>& block_table,
                       const std::vector<Index>& lengths, const Matrix& y, Index together) {
  const Index tiles = ceil_div(q.rows(), kBlock);
  const Index sets = shape.kv_heads / together;
  const auto at = [=, &lengths](Index i) {
    const auto [first, count] = piece_of(q.rows(), i % tiles, kBlock);
    return flash::Job{.q = q.member(i / tiles).row_block(first, count),
                      .y = y.member(i / tiles).row_block(first, count),
                      .keys = lengths[i / tiles / sets],
                      .key_heads = together};
  };
  const auto find_keys = [=](Core& core, Index i, Extent keys) {
    const Index sequence = i / tiles / sets;
    const Extent heads = piece_of(k_cache.cols(), i / tiles % sets, together * shape.dim);
    std::vector<flash::KeyRun> runs;
    for (Index key = keys.begin; key < keys.end();) {
      const Index page = core.read(block_table(sequence, key / shape.page_size)).value();
      const Index in_page = key % shape.page_size;
      const Extent tokens{page * shape.page_size + in_page,
                          std::min(shape.page_size - in_page, keys.end() - key)};
      runs.push_back({k_cache.block(tokens, heads), v_cache.block(tokens, heads)});
      key += tokens.size;
    }
    return runs;
  };
  return {q.members * tiles, at, find_keys};
}

/// A token's key for one head is shorter than a line of L2, and such loads are slow. So a job takes
/// as many neighbouring heads as make up a line, if all their queries fit in two fractals.
Index heads_together(const PagedShape& shape) {
  Index together = std::clamp<Index>(std::min(256 / shape.dim, 32 / (shape.heads / shape.kv_heads)),
                                     1, shape.kv_heads);
  while (shape.kv_heads % together != 0) --together;
  return together;
}

PagedShape declare_paged_shape(Tik& tik) {
  PagedShape shape;
  const auto in_cache = [](Index axis) {
    return std::vector<SizeIn>{{"k_cache", axis}, {"v_cache", axis}};
  };
  shape.batch = size_param(tik, "batch", 8, "sequences", {1, 65535},
                           {{"q", -3}, {"block_table", -2}, {"seq_lens", -1}});
  shape.heads = size_param(tik, "heads", 32, "query heads", {1, 65535}, {{"q", -2}});
  shape.kv_heads =
      size_param(tik, "kv_heads", std::gcd<Index>(shape.heads, 8),
                 "key heads, each for a group of query heads", {1, 65535}, in_cache(-2));
  shape.dim = size_param(tik, "dim", 128, "the width of a head", {16, 256, 16},
                         {{"q", -1}, {"k_cache", -1}, {"v_cache", -1}});
  shape.page_size = size_param(tik, "page_size", 128, "tokens of a page", {1, 65535}, in_cache(-3));
  shape.table_pages =
      size_param(tik, "table_pages", ceil_div(1024, shape.page_size),
                 "the most pages of one sequence", {1, 1 << 20}, {{"block_table", -1}});
  shape.pages = size_param(tik, "pages", shape.batch * shape.table_pages, "pages of the cache",
                           {1, 1 << 30}, in_cache(-4));
  shape.dtype = type_param(tik, "dtype", DType::f16, "the type of q, the caches and y",
                           {DType::f16, DType::bf16}, {"q", "k_cache", "v_cache"});
  require_whole_groups(tik, shape.heads, shape.kv_heads);
  return shape;
}

/// The host's tiling needs the lengths, to share the keys among the cores. It also checks them.
std::vector<Index> checked_lengths(Tik& tik, const PagedShape& shape, const Gm<>& block_table,
                                   const Gm<>& seq_lens) {
  const auto table = tik.values(block_table).as<std::int32_t>();
  const auto given = tik.values(seq_lens).as<std::int32_t>();
  const Index longest = shape.table_pages * shape.page_size;
  for (Index sequence = 0; sequence < shape.batch; ++sequence) {
    if (given[sequence] < 0 || given[sequence] > longest) {
      tik.refuse(
          fmt::format("seq_lens[{}] is {}, but must be from 0 to {}: a row of block_table has {} "
                      "pages of {} tokens",
                      sequence, given[sequence], longest, shape.table_pages, shape.page_size));
    }
    // Engines leave any number in the entries after a sequence's end.
    for (Index entry = 0; entry < ceil_div(given[sequence], shape.page_size); ++entry) {
      const Index page = table[sequence * shape.table_pages + entry];
      if (page >= 0 && page < shape.pages) continue;
      tik.refuse(fmt::format("block_table[{}, {}] is {}, but the cache has pages 0 to {}", sequence,
                             entry, page, shape.pages - 1));
    }
  }
  return {given.begin(), given.end()};
}

}  // namespace

TIKSIM_KERNEL(paged_attention, tik) {
  tik.summary("one step of decoding, over a paged cache of keys and values with ragged lengths");
  tik.remedies({{Advice::Topic::idle_cores, "Set split_keys."}});
  const PagedShape shape = declare_paged_shape(tik);
  const Index longest = shape.table_pages * shape.page_size;
  const Index length =
      tik.param("length", 0, "of every sequence, where seq_lens is not given; 0 for random ones",
                {0, longest});
  const double scale = flash::declare_scale(tik, shape.dim);
  const Index together = heads_together(shape);
  const Index rows = together * shape.heads / shape.kv_heads;
  const flash::Tiles tiles = flash::declare_tiles(tik, shape.dtype, together * shape.dim,
                                                  {std::min(kBlock, round_up(rows, 16))});

  const auto shuffled_pages = [&](Array& table, Random& random) {
    const auto entries = table.as<std::int32_t>();
    for (Index i = 0; i < table.size(); ++i) {
      entries[i] = static_cast<std::int32_t>(i % shape.pages);
      std::swap(entries[i], entries[random.integer(0, i)]);
    }
  };
  const auto random_lengths = [&](Array& lengths, Random& random) {
    random.fill(lengths, static_cast<double>(std::max<Index>(length, 1)),
                static_cast<double>(length > 0 ? length : longest));
  };
  const Shape of_cache{shape.pages, shape.page_size, shape.kv_heads, shape.dim};
  const PagedTensors tensors{
      .q = tik.input(shape.dtype, "q", {shape.batch, shape.heads, shape.dim}),
      .k_cache = tik.input(shape.dtype, "k_cache", of_cache),
      .v_cache = tik.input(shape.dtype, "v_cache", of_cache),
      .block_table = tik.input<std::int32_t>("block_table", {shape.batch, shape.table_pages},
                                             {.generate = shuffled_pages}),
      .seq_lens = tik.input<std::int32_t>("seq_lens", {shape.batch}, {.generate = random_lengths}),
      .y = tik.output(shape.dtype, "y", {shape.batch, shape.heads, shape.dim})};
  const std::vector<Index> lengths =
      checked_lengths(tik, shape, tensors.block_table, tensors.seq_lens);

  const Matrix q = cube_input(tik, row_major_batch(tensors.q, rows, shape.dim), Side::a);
  const Matrix k = cube_input(tik, shape.tokens_of(tensors.k_cache), Side::a);
  const Matrix v = cube_input(tik, shape.tokens_of(tensors.v_cache), Side::a);
  const Matrix y = row_major_batch(tensors.y, rows, shape.dim);
  flash::launch(tik, tiles, paged_jobs(shape, q, k, v, tensors.block_table, lengths, y, together),
                scale);
  expect_paged_attention(tik, shape, tensors, scale);
}

}  // namespace tiksim::attention
