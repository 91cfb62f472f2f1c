#include "attention/key_feed.hpp"

namespace tiksim::attention {
namespace {

constexpr Index kFeedCopies = 2;

}  // namespace

Index KeyFeed::Plan::l1_bytes(const Dims& dims) const {
  return (resident * dims.global_keys() + kFeedCopies * gathered()) * dims.dim *
         size_of(DType::f16);
}

KeyFeed::KeyFeed(Core& core, const std::string& name, const Matrix& tokens, const Dims& dims,
                 const Plan& plan, Source at)
    : core_(core),
      tokens_(tokens),
      dims_(dims),
      keeps_global_(plan.resident > 0),
      global_(core, "global_" + name, DType::f16, dims.global_keys(), dims.dim, plan.resident, at),
      spaces_(core.ring<Buffer::L1, half>(name, {plan.gathered(), dims.dim}, kFeedCopies, at)) {}

std::vector<Matrix> KeyFeed::fetch(const Step& step, Source at) {
  const Scope frame = core_.frame(at);
  const Matrix all = tokens_.member(step.head);
  const Matrix global = all.strips(dims_.strip(step.head), kBlock / kStrip);
  std::vector<Matrix> parts;
  std::span runs(step.runs);
  Index left = step.keys;
  if (keeps_global_ && runs.front().global) {
    const auto [first, count] = runs.front().keys;
    parts.push_back(global_.hold(global, Side::a).row_block(first, count));
    runs = runs.subspan(1);
    left -= count;
  }
  if (left == 0) return parts;

  const Matrix gathered = parts.emplace_back(zn(spaces_.next(), left, dims_.dim));
  Index row = 0;
  for (const auto& [keys, is_global] : runs) {
    copy(core_, gathered.row_block(row, keys.size),
         (is_global ? global : all).row_block(keys.begin, keys.size));
    row += keys.size;
  }
  return parts;
}

}  // namespace tiksim::attention
