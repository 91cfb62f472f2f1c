#include "attention/online_softmax.hpp"

#include <algorithm>

namespace tiksim::attention {
namespace {

/// Below every scaled score, yet far from overflow.
constexpr float kHidden = -1e30F;

/// One block more than a row, so that 16 rows start in different banks.
constexpr Index row_pitch(Index dim) { return dim + 16; }

}  // namespace

Index OnlineSoftmax::ub_bytes(Index queries, Index step_keys, Index dim) {
  const Index statistics = 2 + 2 * (kMaxLead + 1) + 1;
  return queries * (2 * step_keys + 6 * dim + 2 * row_pitch(dim)) +
         4 * (kTileElements + statistics * per_column_size(queries));
}

OnlineSoftmax::OnlineSoftmax(Core& core, Index queries, Index step_keys, Index dim, double scale,
                             bool causal)
    : core_(core),
      scale_(scale),
      causal_(causal),
      weights_(core.ub<half>("weights", {step_keys, queries})),
      total_(core.ub<float>("total", {dim, queries})),
      narrow_(core.ub<half>("narrow", {dim, queries})),
      rows_(core.ub<half>("rows", {queries, row_pitch(dim)})),
      triangle_(core.ub<float>("triangle", {16, 16})),
      maxima_(core.ring<Buffer::UB, float>("maximum", {per_column_size(queries)}, 2)),
      sums_(core.ring<Buffer::UB, float>("sum", {per_column_size(queries)}, kMaxLead + 1)),
      decays_(core.ring<Buffer::UB, float>("decay", {per_column_size(queries)}, kMaxLead + 1)) {
  if (!causal) return;
  fill(core, triangle_, 0, kTileElements);
  for (Index key = 0; key < 16; key += 4) {
    std::uint64_t earlier_queries = 0;
    for (Index i = 0; i < 4; ++i)
      earlier_queries |= ((std::uint64_t{1} << (key + i)) - 1) << 16 * i;
    core.vector_dup(triangle_(key), kHidden, {.mask = {0, earlier_queries}});
  }
}

Matrix OnlineSoftmax::weigh(const Step& step, const Matrix& scores, Index first_query, Source at) {
  const Scope frame = core_.frame(at);
  const Index turn = weighed_++;
  const Matrix tile = tiled(scores.start, round_up(step.keys, 16), round_up(scores.cols(), 16));
  const Index count = tile.rows() * tile.cols();
  const Index columns = per_column_size(tile.cols());
  const Ub<> maximum = maxima_[turn];
  const Ub<> sum = sums_[turn];

  lanewise(core_, &Core::vmuls, tile.ub(), tile.ub(), scale_, count);
  hide_keys(step, tile, first_query);
  if (step.first) {
    fill(core_, maximum, kHidden, columns);
  } else {
    copy_flat(core_, maximum, maxima_[turn - 1], columns);
  }
  fold_columns(core_, &Core::vmax, maximum, tile);
  finish_columns(core_, &Core::vmax, maximum, tile.cols());
  apply_columns(core_, &Core::vsub, tile, maximum);
  lanewise(core_, &Core::vexp, tile.ub(), tile.ub(), count);
  convert(core_, weights_, tile.ub(), count);

  if (step.first) {
    fill(core_, sum, 0, columns);
  } else {
    const Ub<> decay = decays_[turn];
    lanewise(core_, &Core::vsub, decay, maxima_[turn - 1], maximum, columns);
    lanewise(core_, &Core::vexp, decay, decay, columns);
    lanewise(core_, &Core::vmul, sum, sums_[turn - 1], decay, columns);
  }
  fold_columns(core_, &Core::vadd, sum, tile);
  return tiled(weights_, step.keys, scores.cols());
}

/// Hides the rows that pad the keys and, under a causal mask, the keys after each query. Only a
/// step's last run can reach those.
void OnlineSoftmax::hide_keys(const Step& step, const Matrix& scores, Index first_query) {
  const KeyRun& run = step.runs.back();
  const Index run_row = step.keys - run.keys.size;
  for (Index col = 0; col < scores.cols(); col += 16) {
    Index visible = step.keys;
    if (causal_ && !run.global) {
      const Index diagonal = run_row + first_query + col - run.keys.begin;
      if (diagonal >= run_row && diagonal < step.keys) {
        const Ub<> square = scores.ub(diagonal, col);
        lanewise(core_, &Core::vadd, square, square, triangle_, kTileElements);
      }
      visible = std::clamp(diagonal + 16, run_row, step.keys);
    }
    fill(core_, scores.ub(visible, col), kHidden, 16 * (scores.rows() - visible));
  }
}

void OnlineSoftmax::accumulate(const Step& step, const Matrix& values, const Matrix& y, Source at) {
  const Scope frame = core_.frame(at);
  const Index turn = accumulated_++;
  const Matrix total = tiled(total_, values.rows(), values.cols());
  const Index count = values.rows() * round_up(values.cols(), 16);
  if (!step.first) {
    apply_columns(core_, &Core::vmul, total, decays_[turn]);
    lanewise(core_, &Core::vadd, total_, total_, values.ub(), count);
  } else if (!step.last) {
    copy_flat(core_, total_, values.start, count);
  }
  if (!step.last) return;

  const Matrix& result = step.first ? values : total;
  finish_columns(core_, &Core::vadd, sums_[turn], result.cols());
  apply_columns(core_, &Core::vdiv, result, sums_[turn]);
  convert(core_, narrow_, result.ub(), count);
  store_transposed(y, tiled(narrow_, result.rows(), result.cols()));
}

void OnlineSoftmax::store_transposed(const Matrix& y, const Matrix& result) {
  const Matrix rows = row_major(rows_, y.rows(), y.cols(), row_pitch(y.cols()));
  const Index squares = y.cols() / 16;
  for (Index query = 0; query < y.rows(); query += 16) {
    std::array<Ub<>, 16> to;
    std::array<Ub<>, 16> from;
    for (Index i = 0; i < 16; ++i) {
      to[i] = rows.ub(query + i);
      from[i] = result.ub(i, query);
    }
    const Index step = squares > 1 ? 1 : 0;
    core_.vnchwconv(to, from, {.repeat = squares, .dst_rep = step, .src_rep = 16 * step});
  }
  copy(core_, y, rows);
}

void OnlineSoftmax::store_zeros(const Matrix& y, Source at) {
  const Scope frame = core_.frame(at);
  fill(core_, rows_, 0, y.rows() * y.cols());
  copy(core_, y, row_major(rows_, y.rows(), y.cols()));
}

}  // namespace tiksim::attention
