#include "tiksim/tiles/block_gemm.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace tiksim::tiles {
namespace {

template <Buffer B>
Ring<B> ring_within(Core& core, DType type, std::string_view name, Index elements, Index most) {
  const Index fitting = core.chip().usable(B) / (elements * size_of(type));
  return core.ring<B>(type, name, {elements}, std::clamp<Index>(fitting, 1, most));
}

Matrix depth_block(const Matrix& operand, Side side, Index first, Index count) {
  return side == Side::a ? operand.col_block(first, count) : operand.row_block(first, count);
}

}  // namespace

/// One operand's chunks, in the order of their use, on their way through L1.
class BlockGemm::Feed {
 public:
  Feed(Core& core, Side side, Ring<Buffer::L1>& spaces, Index chunk_k)
      : core_(core), side_(side), spaces_(spaces), chunk_k_(chunk_k) {}

  /// Notes that the next step reads `operand` from `k` on.
  void plan(const Matrix& operand, Index k) {
    if (k % chunk_k_ == 0) chunks_.push_back(depth_block(operand, side_, k, chunk_k_));
  }

  /// Moves on to the step at `k`.
  void advance(Index k) {
    if (k % chunk_k_ == 0) ++current_;
    request_through(current_);
  }

  void prefetch() { request_through(current_ + spaces_.size() - 1); }

  Matrix tile(Index k, Index tile_k) const {
    return depth_block(chunks_[current_], side_, k % chunk_k_, tile_k);
  }

 private:
  void request_through(Index last) {
    for (; requested_ <= last && requested_ < std::ssize(chunks_); ++requested_) {
      Matrix& chunk = chunks_[requested_];
      if (chunk.buffer() != Buffer::GM) continue;
      if (spaces_.size() == 0)
        throw std::invalid_argument("an operand in GM needs a tiling with l1_buffers");
      chunk = stage(core_, spaces_.next(), chunk, side_);
    }
  }

  Core& core_;
  Side side_;
  Ring<Buffer::L1>& spaces_;
  Index chunk_k_;
  std::vector<Matrix> chunks_;
  Index current_ = -1;
  Index requested_ = 0;
};

BlockGemm::BlockGemm(Core& core, DType type, const Tiling& tiling, Source at)
    : core_(core), tiling_(tiling) {
  const Scope frame = core.frame(at);
  const auto [m, n, k] = std::tuple(tiling.m, tiling.n, tiling.k);
  if (tiling.l1_buffers > 0) {
    a_l1_ = core.ring<Buffer::L1>(type, "a_l1", {operand_space(type, m, tiling.l1_ka)},
                                  tiling.l1_buffers);
    b_l1_ = core.ring<Buffer::L1>(type, "b_l1", {operand_space(type, tiling.l1_kb, n)},
                                  tiling.l1_buffers);
  }
  a_l0_ = ring_within<Buffer::L0A>(core, type, "a_l0", operand_space(type, m, k), 2);
  b_l0_ = ring_within<Buffer::L0B>(core, type, "b_l0", operand_space(type, k, n), 2);
  sums_ = ring_within<Buffer::L0C>(core, accumulator_of(type), "sum", m * n, tiling.accumulators);
}

void BlockGemm::multiply(const Matrix& c, const std::vector<Term>& terms, DrainOptions options,
                         Source at) {
  const Scope frame = core_.frame(at);
  options.unit_flag = tiling_.unit_flag;
  std::vector<Term> parts;
  for (Index row = 0; row < c.rows(); row += tiling_.m) {
    for (Index col = 0; col < c.cols(); col += tiling_.n) {
      parts.clear();
      for (const auto& [a, b, first_col] : terms) {
        const Index from = std::max(col, first_col);
        const Index to = std::min(col + tiling_.n, first_col + b.cols());
        if (from >= to) continue;
        parts.push_back(
            {a.row_block(row, tiling_.m), b.col_block(from - first_col, to - from), from - col});
      }
      drain(core_, c.block({row, tiling_.m}, {col, tiling_.n}),
            sum_terms(parts, {}, tiling_.unit_flag), options);
    }
  }
}

Matrix BlockGemm::accumulate(const std::vector<Term>& terms, const Operand& bias, Source at) {
  const Scope frame = core_.frame(at);
  return sum_terms(terms, bias, false);
}

Matrix BlockGemm::sum_terms(const std::vector<Term>& terms, const Operand& bias, bool unit_flag) {
  struct Step {
    Index k;
    Index first_col;
  };
  std::vector<Step> steps;
  Feed a(core_, Side::a, a_l1_, tiling_.l1_ka);
  Feed b(core_, Side::b, b_l1_, tiling_.l1_kb);
  const Index common_chunk = std::lcm(tiling_.l1_ka, tiling_.l1_kb);
  for (const Term& term : terms) {
    const Index depth = round_up(term.a.cols(), tiling_.k);
    for (Index done = 0; done < depth; done += tiling_.k) {
      const Index k = (stagger_ % ceil_div(depth, common_chunk) * common_chunk + done) % depth;
      steps.push_back({k, term.first_col});
      a.plan(term.a, k);
      b.plan(term.b, k);
    }
  }

  const Matrix sum = tiled(sums_.next(), terms.front().a.rows(), terms.front().b.cols());
  for (const Step& step : steps) {
    a.advance(step.k);
    b.advance(step.k);
    b.prefetch();
    a.prefetch();
    const Matrix a_tile = load(core_, a_l0_.next(), a.tile(step.k, tiling_.k));
    const Matrix b_tile = load(core_, b_l0_.next(), b.tile(step.k, tiling_.k));
    const bool first = &step == &steps.front();
    const UnitFlag flag = &step == &steps.back() ? UnitFlag::release : UnitFlag::hold;
    tiles::multiply(core_, sum.col_block(step.first_col, b_tile.cols()), a_tile, b_tile,
                    {.accumulate = !first,
                     .unit_flag = unit_flag ? flag : UnitFlag::off,
                     .bias = first ? bias : Operand{}});
  }
  return sum;
}

}  // namespace tiksim::tiles
