#include "attention/block_index.hpp"

#include <algorithm>

namespace tiksim::attention {

Gm<> declare_block_mask(Tik& tik, const FusedShape& shape, bool wanted) {
  const Index down = shape.blocks();
  const Index across = ceil_div(shape.kv_seq, kBlock);
  const Shape extents{shape.heads, down, across};
  if (!wanted) {
    if (tik.optional_input(DType::u8, "block_mask", extents))
      tik.refuse("block_mask is given, but the pattern does not use it. Set pattern=blocks");
    return {};
  }
  const auto quarter_and_diagonal = [=](Array& mask, Random& random) {
    for (Index i = 0; i < mask.size(); ++i)
      mask.set(i,
               random.uniform() < 0.25 || i / across % down + across - down == i % across ? 1 : 0);
  };
  return tik.input(DType::u8, "block_mask", extents, {.generate = quarter_and_diagonal});
}

BlockIndex::BlockIndex(Tik& tik, const Gm<>& block_mask, Index tokens)
    : tokens_(tokens),
      keys_(block_mask.size() / block_mask.shape().back()),
      row_starts_(tik.workspace<std::int32_t>("row_starts", {std::ssize(keys_) + 1})),
      columns_(tik.workspace<std::int32_t>("columns", {block_mask.size()})) {
  const Index across = block_mask.shape().back();
  const HostAccess access{.reads = {block_mask}, .writes = {row_starts_, columns_}, .steers = true};
  tik.host_step("index block_mask as block-CSR", access, [&] {
    const auto mask = tik.values(block_mask).as<std::uint8_t>();
    const auto row_starts = tik.writable(row_starts_).as<std::int32_t>();
    const auto columns = tik.writable(columns_).as<std::int32_t>();
    std::ranges::fill(columns, 0);
    std::int32_t count = 0;
    for (Index row = 0; row < std::ssize(keys_); ++row) {
      row_starts[row] = count;
      keys_[row] = 0;
      for (std::int32_t column = 0; column < across; ++column) {
        if (mask[row * across + column] == 0) continue;
        columns[count++] = column;
        keys_[row] += piece_of(tokens, column, kBlock).size;
      }
    }
    row_starts.back() = count;
  });
}

std::vector<Extent> BlockIndex::find(Core& core, Index row, Extent keys) const {
  const Index start = core.read(row_starts_[row]).value();
  std::vector<Extent> runs;
  for (Index key = keys.begin; key < keys.end(); key += kBlock) {
    const Extent block =
        piece_of(tokens_, core.read(columns_[start + key / kBlock]).value(), kBlock);
    if (!runs.empty() && runs.back().end() == block.begin) {
      runs.back().size += block.size;
    } else {
      runs.push_back(block);
    }
  }
  return runs;
}

}  // namespace tiksim::attention
