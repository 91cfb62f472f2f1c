// Values of the reductions. Disabled lanes hold a value that changes nothing, so every group is a
// full binary tree, and a level of all the trees of a batch is one pass over an array.
#include <numeric>

#include "values/instructions.hpp"
#include "values/lane_access.hpp"
#include "values/stores.hpp"

namespace tiksim::values {
namespace {

Formula formula_of(Op op) {
  if (op == Op::vcmax || op == Op::vcgmax) return Formula::max;
  return op == Op::vcmin || op == Op::vcgmin ? Formula::min : Formula::add;
}

float neutral_of(Formula formula) {
  if (formula == Formula::add) return -0.0F;
  return formula == Formula::max ? -HUGE_VALF : HUGE_VALF;
}

class Reduction {
 public:
  Reduction(const isa::Reduce& reduce, Context& context)
      : reduce_(reduce),
        context_(context),
        grouping_(isa::grouping_of(reduce)),
        formula_(formula_of(reduce.op)),
        type_(reduce.dst.dtype),
        size_(size_of(type_)),
        groups_(reduce.loop.lanes / grouping_.lanes) {
    reduce.loop.enabled.for_each_run([&](Index first, Index count) {
      for (Index group = first / grouping_.lanes; group * grouping_.lanes < first + count;
           ++group) {
        live_groups_ |= std::uint64_t{1} << group;
      }
    });
  }

  void run() {
    const isa::VectorLoop& loop = reduce_.loop;
    const LaneAccess src(reduce_.src, loop, context_, LaneAccess::Form::spread);
    RawBatch raw;
    Batch<float> widened;
    if (!loop.all_lanes()) {
      fill_elements(raw.bytes(), std::min(kBatchElements, loop.repeat * loop.lanes) * size_,
                    bits_of(neutral_of(formula_), type_), size_);
    }
    for_each_batch(loop.repeat, loop.lanes, kMaxRepeat, [&](Repeats repeats, Index count) {
      reduce_batch(as_floats(src.read(repeats, raw), type_, count, widened.data()), repeats);
    });
  }

 private:
  void fold(const float* lanes, Index count, bool saturates, float* results) const {
    const Simd& loops = simd();
    const bool rounds = formula_ == Formula::add && (type_ != DType::f32 || saturates);
    Batch<float> narrowed;
    for (Index width = grouping_.lanes; width > 1; width /= 2, lanes = results) {
      count /= 2;
      loops.fold_pairs(formula_, lanes, count, results);
      if (!rounds) continue;
      loops.narrow(results, count, type_, saturates, narrowed.bytes());
      loops.widen(narrowed.bytes(), type_, count, results);
    }
  }

  void reduce_batch(const float* lanes, Repeats repeats) const {
    const Index count = repeats.count * groups_;
    const bool saturates = context_.saturates();
    Batch<float> results;

    // Without saturation first, so that an overflow at any level shows in the result.
    fold(lanes, count * grouping_.lanes, false, results.data());
    if (formula_ == Formula::add) {
      note_events(results.data(), count, type_, context_, [&](Index i) {
        const float* group = lanes + i * grouping_.lanes;
        const double exact = std::accumulate(group, group + grouping_.lanes, 0.0);
        const Index offset = offset_of(repeats.first + i / groups_, i % groups_);
        return event_if_finite(exact, advanced(reduce_.dst, offset), exact);
      });
      if (saturates && simd().any_beyond(results.data(), count, largest(type_))) {
        fold(lanes, count * grouping_.lanes, true, results.data());
      }
    }

    // The lanes may lie where the results go, so every lane number is found first.
    std::array<std::uint8_t, kBatchElements / kWidestVector> winners;
    const bool with_lane = (reduce_.op == Op::vcmax || reduce_.op == Op::vcmin) &&
                           reduce_.order != ReduceOrder::only_value;
    for (Index i = 0; (with_lane || reduce_.extreme) && i < count; ++i) {
      winners[i] = winner(lanes + i * grouping_.lanes, results[i]);
    }

    for (Index i = 0; reduce_.extreme && i < count; ++i)
      keep_extreme(results[i],
                   (reduce_.first_repeat + repeats.first + i) * grouping_.lanes + winners[i]);
    if (reduce_.across != isa::Reduce::Across::no) return accumulate(results.data(), repeats);

    Batch<float> narrowed;
    simd().narrow(results.data(), count, type_, saturates, narrowed.bytes());
    std::byte* target = context_.data(reduce_.dst);
    for (Index repeat = 0, i = 0; repeat < repeats.count; ++repeat) {
      for (Index group = 0; group < groups_; ++group, ++i) {
        if ((live_groups_ >> group & 1U) == 0) continue;
        store_result(target + offset_of(repeats.first + repeat, group),
                     load_bits(narrowed.bytes() + i * size_, size_),
                     with_lane ? std::optional<Index>(winners[i]) : std::nullopt);
      }
    }
  }

  void keep_extreme(float value, Index element) const {
    std::byte* kept = context_.data(reduce_.extreme);
    float before = 0;
    simd().widen(kept, type_, 1, &before);
    const bool beats = formula_ == Formula::max ? !(value <= before) : !(value >= before);
    if (element >= grouping_.lanes && (!beats || std::isnan(before))) return;
    store<std::uint64_t>(kept, bits_of(value, type_) | static_cast<std::uint64_t>(element) << 32U);
  }

  void store_result(std::byte* to, std::uint64_t value, std::optional<Index> lane) const {
    if (!lane) return store_bits(to, value, size_);
    if (reduce_.order == ReduceOrder::only_index) return store_bits(to, *lane, 4);
    const bool value_first = reduce_.order == ReduceOrder::value_index;
    store_bits(to + (value_first ? 0 : size_), value, size_);
    store_bits(to + (value_first ? size_ : 0), *lane, size_);
  }

  /// Adds the sums of the repeats to the register one by one, rounding after each.
  void accumulate(const float* sums, Repeats repeats) const {
    std::byte* total = context_.data(reduce_.dst);
    for (Index i = 0; i < repeats.count; ++i) {
      float before = -0.0F;
      if (repeats.first + i > 0 || reduce_.across == isa::Reduce::Across::resume) {
        simd().widen(total, type_, 1, &before);
      }
      const double exact = double{before} + sums[i];
      const Rounded sum = round_to_float(exact, type_, Round::none, context_.saturates());
      if (sum.overflowed && context_.watches_numerics()) context_.note({reduce_.dst, exact});
      store_bits(total, sum.bits, size_);
    }
  }

  /// The lowest enabled lane that holds `best`.
  Index winner(const float* lanes, float best) const {
    if (std::isfinite(best)) return simd().find(lanes, grouping_.lanes, best);
    Index lane = 0;
    while (!reduce_.loop.enabled.has(lane) || (lanes[lane] != best && !std::isnan(lanes[lane]))) {
      ++lane;
    }
    return lane;
  }

  Index offset_of(Index repeat, Index group) const {
    return repeat * reduce_.dst_rep * grouping_.step_bytes + group * grouping_.result_bytes;
  }

  const isa::Reduce& reduce_;
  Context& context_;
  isa::Grouping grouping_;
  Formula formula_;
  DType type_;
  Index size_;
  Index groups_;                   ///< In one repeat.
  std::uint64_t live_groups_ = 0;  ///< A bit for each group that has an enabled lane.
};

}  // namespace

void run(const isa::Reduce& reduce, Context& context) { Reduction(reduce, context).run(); }

}  // namespace tiksim::values
