#include "attention/key_walk.hpp"

#include <algorithm>

namespace tiksim::attention {

BlockIndex index_blocks(Tik& tik, const Dims& dims, const Gm<>& block_mask) {
  const Index rows = dims.heads * dims.blocks();
  const BlockIndex index{tik.workspace<std::int32_t>("row_starts", {rows + 1}),
                         tik.workspace<std::int32_t>("columns", {rows * dims.blocks()})};
  const HostAccess access{
      .reads = {block_mask}, .writes = {index.row_starts, index.columns}, .steers = true};
  tik.host_step("index block_mask as block-CSR", access, [&] {
    const auto mask = tik.values(block_mask).as<std::uint8_t>();
    const auto row_starts = tik.writable(index.row_starts).as<std::int32_t>();
    const auto columns = tik.writable(index.columns).as<std::int32_t>();
    std::ranges::fill(columns, 0);
    std::int32_t count = 0;
    for (Index row = 0; row < rows; ++row) {
      row_starts[row] = count;
      for (std::int32_t column = 0; column < dims.blocks(); ++column) {
        if (mask[row * dims.blocks() + column] != 0) columns[count++] = column;
      }
    }
    row_starts[rows] = count;
  });
  return index;
}

KeyWalk::KeyWalk(Core& core, const Dims& dims, Pattern pattern, const BlockIndex& index,
                 Index step_keys)
    : core_(core),
      dims_(dims),
      pattern_(pattern),
      index_(index),
      step_keys_(step_keys),
      jobs_(block_share(core, dims.all_blocks())) {}

std::optional<Step> KeyWalk::next() {
  if (planned_.empty()) {
    if (jobs_.size == 0) return {};
    plan(jobs_.begin);
    jobs_ = {jobs_.begin + 1, jobs_.size - 1};
  }
  Step step = std::move(planned_.front());
  planned_.pop_front();
  return step;
}

std::vector<KeyRun> KeyWalk::runs_of(Index head, Index block) {
  const auto tokens_of = [&](Index i) { return piece_of(dims_.seq, i, kBlock); };
  if (pattern_ == Pattern::dense) return {{{0, dims_.seq}}};
  if (pattern_ == Pattern::causal) return {{{0, tokens_of(block).end()}}};
  if (pattern_ == Pattern::fixed) return {{{0, kStrip * block}, true}, {tokens_of(block)}};

  std::vector<KeyRun> runs;
  const Index row = head % dims_.heads * dims_.blocks() + block;
  const Index begin = core_.read(index_.row_starts[row]).value();
  const Index end = core_.read(index_.row_starts[row + 1]).value();
  for (Index entry = begin; entry < end; ++entry) {
    const Extent keys = tokens_of(core_.read(index_.columns[entry]).value());
    if (!runs.empty() && runs.back().keys.end() == keys.begin) {
      runs.back().keys.size += keys.size;
    } else {
      runs.push_back({keys});
    }
  }
  return runs;
}

void KeyWalk::plan(Index job) {
  // Early and late blocks take turns, so that under a causal mask every core gets as much work.
  const Index turn = job % dims_.blocks();
  const Index block = turn % 2 == 0 ? turn / 2 : dims_.blocks() - 1 - turn / 2;
  const Step blank{.head = job / dims_.blocks(), .queries = piece_of(dims_.seq, block, kBlock)};
  planned_.push_back(blank);
  for (const auto& [keys, global] : runs_of(blank.head, block)) {
    for (Index key = keys.begin; key < keys.end();) {
      if (planned_.back().keys == step_keys_) planned_.push_back(blank);
      Step& step = planned_.back();
      const Index count = std::min(keys.end() - key, step_keys_ - step.keys);
      step.runs.push_back({{key, count}, global});
      step.keys += count;
      key += count;
    }
  }
  planned_.front().first = true;
  planned_.back().last = true;
}

}  // namespace tiksim::attention
