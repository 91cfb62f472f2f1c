#include "attention/flash/buffers.hpp"

#include <algorithm>

namespace tiksim::flash {
namespace {

constexpr Index kMmadSize = 128;
constexpr Index kKeysAfterCommon = 64;

/// The most queries of a job that fall to one vector core.
Index own_queries(const Chip& chip, const Tiles& tiles) {
  return round_up(ceil_div(tiles.queries, vectors_per_block(chip)), 16);
}

/// A unified core has its cube's whole result in UB, so strips would save it nothing.
Index strip_rows(const Chip& chip, const Tiles& tiles) {
  return chip.split ? std::min(kStripRows, own_queries(chip, tiles)) : tiles.queries;
}

Ring<Buffer::UB, float> for_each_query(Core& core, const Tiles& tiles, std::string_view name,
                                       Index steps, Source at = Source::current()) {
  return core.ring<Buffer::UB, float>(
      name, {RowValues::space(own_queries(core.chip(), tiles), true)}, steps, at);
}

}  // namespace

void Job::store(TileWriter& writer, Extent rows, const Tile& result, Source at) const {
  const Matrix wide = writer.to_rows(result, at);
  const Index group = y.rows() / key_heads;
  for (Index row = rows.begin; row < rows.end();) {
    const Index head = row / group;
    const Index count = std::min(rows.end(), (head + 1) * group) - row;
    copy(result.core(), y.row_block(row, count),
         wide.block({row - rows.begin, count}, {head * y.cols(), y.cols()}), at);
    row += count;
  }
}

Channels::Channels(const Tiles& tiles)
    : scores("scores", DType::f32, tiles.keys * tiles.queries, 0),
      weights("weights", tiles.dtype, tiles.keys * tiles.queries, 1),
      outputs("values", DType::f32, tiles.dim * tiles.queries, 2) {}

void Channels::declare_workspaces(Tik& tik, Index blocks) {
  for (Channel* channel : {&scores, &weights, &outputs}) channel->declare_workspace(tik, blocks);
}

CubeBuffers::CubeBuffers(Core& core, const Tiles& tiles)
    // The operands reach L1 a whole step at a time, so the products need no L1 of their own.
    : core_(core),
      gemm_(core, tiles.dtype,
            {.m = kMmadSize,
             .n = tiles.queries,
             .k = kMmadSize,
             .l1_ka = kMmadSize,
             .l1_kb = kMmadSize,
             .accumulators = 8}),
      q_(core.ring<Buffer::L1>(tiles.dtype, "queries", {tiles.queries, tiles.dim}, 2)),
      k_(core, tiles, "keys", &KeyRun::k),
      v_(core, tiles, "values", &KeyRun::v) {}

CubeBuffers::Feed::Feed(Core& core, const Tiles& tiles, const std::string& name,
                        Matrix KeyRun::* of_run)
    : which(of_run),
      common(core, "common_" + name, tiles.dtype, tiles.common_keys, tiles.dim,
             tiles.common_copies),
      steps(core.ring<Buffer::L1>(
          tiles.dtype, name, {tiles.common_copies > 0 ? kKeysAfterCommon : tiles.keys, tiles.dim},
          tiles.l1_copies)) {}

void CubeBuffers::load_qk(Step& step, std::vector<KeyRun> runs, Source at) {
  step.runs = std::move(runs);
  if (step.first) queries_ = load_queries(step, at);
  step.q = queries_;
  step.k = gather(k_, step, at);
}

Matrix CubeBuffers::load_queries(const Step& step, Source at) {
  const Matrix& q = step.job.q;
  const Matrix wide = zn(q_.next(), q.rows(), step.dim());
  if (step.job.key_heads > 1)
    core_.fill(wide.start, 0, {.repeat = round_up(q.rows(), 16) * step.dim() / 16}, at);
  const Index group = q.rows() / step.job.key_heads;
  for (Index head = 0; head < step.job.key_heads; ++head)
    copy(core_, wide.block({head * group, group}, {head * q.cols(), q.cols()}),
         q.row_block(head * group, group), at);
  return wide;
}

Stacked CubeBuffers::load_v(const Step& step, Source at) { return gather(v_, step, at); }

Stacked CubeBuffers::gather(Feed& feed, const Step& step, Source at) {
  Stacked in_l1;
  Stacked in_gm;
  if (const Index count = std::min(step.keys.end(), step.job.common_keys) - step.keys.begin;
      count > 0) {
    const Matrix rows = feed.common.hold(step.job.common.*feed.which, Side::a, at)
                            .row_block(step.keys.begin, count);
    (rows.buffer() == Buffer::GM ? in_gm : in_l1).push_back(rows);
  }
  for (const KeyRun& run : step.runs) in_gm.push_back(run.*feed.which);
  if (in_gm.empty()) return in_l1;

  const Index held = in_l1.empty() ? 0 : in_l1.front().rows();
  const Matrix rest = in_l1.emplace_back(zn(feed.steps.next(), step.keys.size - held, step.dim()));
  Index row = 0;
  for (const Matrix& rows : in_gm) {
    copy(core_, rest.row_block(row, rows.rows()), rows, at);
    row += rows.rows();
  }
  return in_l1;
}

void CubeBuffers::multiply(const Matrix& c, const Stacked& a, const Matrix& b, Source at) {
  Index row = 0;
  for (const Matrix& piece : a) {
    gemm_.multiply(c.row_block(row, piece.rows()), piece, b, at);
    row += piece.rows();
  }
}

void CubeBuffers::multiply_transposed(const Matrix& c, const Stacked& a, const Matrix& b,
                                      Source at) {
  std::vector<Term> terms;
  Index row = 0;
  for (const Matrix& piece : a) {
    terms.push_back({piece.t(), b.row_block(row, piece.rows())});
    row += piece.rows();
  }
  gemm_.multiply(c, terms, {}, at);
}

VectorBuffers::VectorBuffers(Core& core, const Tiles& tiles)
    : mask(core),
      writer(core, tiles.dtype, strip_rows(core.chip(), tiles), tiles.dim),
      core_(core),
      dim_(tiles.dim),
      strip_rows_(strip_rows(core.chip(), tiles)),
      rounded_(core.ring<Buffer::UB>(tiles.dtype, "weights", {strip_rows_, tiles.keys}, 1)),
      total_(core.ub<float>("total", {own_queries(core.chip(), tiles), tiles.dim})),
      sum_(core.ub<float>("sum", {RowValues::space(own_queries(core.chip(), tiles), true)})),
      // What the softmax leaves for a step must last until that step is accumulated.
      max_(for_each_query(core, tiles, "max", kSoftmaxLead + 1)),
      decay_(for_each_query(core, tiles, "decay", kSoftmaxLead + 1)),
      step_sum_(for_each_query(core, tiles, "step_sum", kSoftmaxLead + 1)) {}

void VectorBuffers::for_each_strip(CubeToVector& from, Index length, const Step& step,
                                   const std::function<void(const Tile&, const StripState&)>& use,
                                   Source at) {
  const Extent own = vector_share(core_, step.queries(), 16);
  const auto with_state = [&](const Matrix& strip, Extent rows) {
    const Tile tile(core_, strip.t());
    const Index before = rows.begin - own.begin;
    const auto values_in = [&](Ub<> space) {
      return RowValues(space[RowValues::space(before, true)], tile);
    };
    use(tile, {.rows = rows,
               .old_max = values_in(max_[step.index + kSoftmaxLead]),  // That is, one step back.
               .max = values_in(max_[step.index]),
               .decay = values_in(decay_[step.index]),
               .step_sum = values_in(step_sum_[step.index]),
               .sum = values_in(sum_),
               .total = total_[before * dim_]});
  };
  from.receive_strips(length, step.queries(), own, strip_rows_, with_state, at);
}

void VectorBuffers::store_weights(const Matrix& dst, const Tile& weights, Source at) {
  const Tile rounded = weights.like(rounded_.next());
  copy(rounded, weights, at);
  copy(core_, dst, rounded.matrix().t(), at);
}

Buffers::Buffers(Core& core, const Tiles& tiles, const Channels& channels)
    : scores(core, channels.scores, 2, tiles.keys * strip_rows(core.chip(), tiles)),
      weights(core, channels.weights),
      outputs(core, channels.outputs, tiles.dim <= kMmadSize ? 2 : 1,
              tiles.dim * strip_rows(core.chip(), tiles)) {
  if (core.has_cube()) cube.emplace(core, tiles);
  if (core.has_vector()) vector.emplace(core, tiles);
}

void Buffers::finish() {
  scores.finish();
  weights.finish();
  outputs.finish();
}

}  // namespace tiksim::flash
