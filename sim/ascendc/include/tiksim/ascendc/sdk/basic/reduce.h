// Reductions: of a repeat, of each block, of pairs, and of a whole tensor.
#pragma once

#include "tensors.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace AscendC {

enum class ReduceOrder : uint8_t {
  ORDER_VALUE_INDEX,
  ORDER_INDEX_VALUE,
  ORDER_ONLY_VALUE,
  ORDER_ONLY_INDEX
};
enum class ReduceType : uint8_t { SUM, MAX, MIN };

static_assert(static_cast<tiksim::ReduceOrder>(ReduceOrder::ORDER_ONLY_VALUE) ==
              tiksim::ReduceOrder::only_value);

/// The last two arguments of the macro are the function's third and fourth, whose order varies.
#define TIKSIM_REDUCTION(Name, op, third, fourth)                                                 \
  template <class T, bool kSetMask = true>                                                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, third, fourth, int32_t dst_rep, \
            int32_t src_blk, int32_t src_rep, TIKSIM_HERE) {                                      \
    sim::reduce(tiksim::Op::op, dst, src, {mask(kSetMask), repeat, dst_rep, src_blk, src_rep},    \
                at(#Name));                                                                       \
  }
TIKSIM_REDUCTION(WholeReduceSum, vcadd, sim::Lanes mask, int32_t repeat)
TIKSIM_REDUCTION(BlockReduceSum, vcgadd, int32_t repeat, sim::Lanes mask)
TIKSIM_REDUCTION(BlockReduceMax, vcgmax, int32_t repeat, sim::Lanes mask)
TIKSIM_REDUCTION(BlockReduceMin, vcgmin, int32_t repeat, sim::Lanes mask)
TIKSIM_REDUCTION(PairReduceSum, vcpadd, int32_t repeat, sim::Lanes mask)
#undef TIKSIM_REDUCTION

#define TIKSIM_EXTREME(Name, op)                                                                  \
  template <class T, bool kSetMask = true>                                                        \
  void WholeReduce##Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Lanes mask,   \
                         int32_t repeat, int32_t dst_rep, int32_t src_blk, int32_t src_rep,       \
                         ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, TIKSIM_HERE) {       \
    sim::reduce(tiksim::Op::op, dst, src,                                                         \
                {mask(kSetMask), repeat, dst_rep, src_blk, src_rep,                               \
                 static_cast<tiksim::ReduceOrder>(order)},                                        \
                at("WholeReduce" #Name));                                                         \
  }                                                                                               \
  template <class T>                                                                              \
  void Reduce##Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                         \
                    const LocalTensor<T>& work, sim::Lanes mask, int32_t repeat, int32_t src_rep, \
                    bool with_index = false, TIKSIM_HERE) {                                       \
    sim::reduce_all(tiksim::Op::op, dst, src, work, {mask(true), repeat, 1, 1, src_rep},          \
                    with_index, at("Reduce" #Name));                                              \
  }                                                                                               \
  template <class T>                                                                              \
  void Reduce##Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                         \
                    const LocalTensor<T>& work, int32_t count, bool with_index = false,           \
                    TIKSIM_HERE) {                                                                \
    sim::reduce_all(tiksim::Op::op, dst, src, work, {tiksim::Mask::total(count)}, with_index,     \
                    at("Reduce" #Name));                                                          \
  }
TIKSIM_EXTREME(Max, vcmax)
TIKSIM_EXTREME(Min, vcmin)
#undef TIKSIM_EXTREME

template <class T, bool kSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeat,
                     int32_t lanes, int32_t /*dst_blk*/, int32_t src_blk, int32_t dst_rep,
                     int32_t src_rep, TIKSIM_HERE) {
  sim::reduce(tiksim::Op::vcadd, dst, src,
              {sim::Lanes(lanes)(kSetMask), repeat, dst_rep, src_blk, src_rep},
              at("RepeatReduceSum"));
}

template <ReduceType kType, class T, class U, bool kSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Lanes mask,
                  int32_t repeat, int32_t dst_rep, int32_t src_blk, int32_t src_rep,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, TIKSIM_HERE) {
  using enum tiksim::Op;
  sim::reduce(
      std::array{vcadd, vcmax, vcmin}[static_cast<size_t>(kType)], dst, src,
      {mask(kSetMask), repeat, dst_rep, src_blk, src_rep, static_cast<tiksim::ReduceOrder>(order)},
      at("ReduceRepeat"));
}

template <ReduceType kType, class T, class U, bool kSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Lanes mask,
                     int32_t repeat, int32_t dst_rep, int32_t src_blk, int32_t src_rep,
                     TIKSIM_HERE) {
  using enum tiksim::Op;
  sim::reduce(std::array{vcgadd, vcgmax, vcgmin}[static_cast<size_t>(kType)], dst, src,
              {mask(kSetMask), repeat, dst_rep, src_blk, src_rep}, at("ReduceDataBlock"));
}

template <ReduceType kType, class T, class U, bool kSetMask = true>
  requires(kType == ReduceType::SUM)
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Lanes mask,
                    int32_t repeat, int32_t dst_rep, int32_t src_blk, int32_t src_rep,
                    TIKSIM_HERE) {
  sim::reduce(tiksim::Op::vcpadd, dst, src, {mask(kSetMask), repeat, dst_rep, src_blk, src_rep},
              at("ReducePairElem"));
}

template <class T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
               sim::Lanes mask, int32_t repeat, int32_t src_rep, TIKSIM_HERE) {
  sim::reduce_all(tiksim::Op::vcadd, dst, src, work, {mask(true), repeat, 1, 1, src_rep}, false,
                  at("ReduceSum"));
}

template <class T, bool kSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
               int32_t count, TIKSIM_HERE) {
  sim::reduce_all(tiksim::Op::vcadd, dst, src, work,
                  {kSetMask ? tiksim::Mask::total(count) : tiksim::kKeepMask}, false,
                  at("ReduceSum"));
}

template <class T>
T GetAccVal(TIKSIM_HERE) {
  T sum{};
  sim::read_result(tiksim::VectorResult::sum, sim::dtype_for<T>(), 0, &sum, at("GetAccVal"));
  return sum;
}

template <class T>
T GetReduceRepeatSumSpr(TIKSIM_HERE) {
  return GetAccVal<T>(at);
}

/// `index` gets the bits of an integer.
template <class T>
void GetReduceMaxMinCount(T& value, T& index, TIKSIM_HERE) {
  for (const int word : {0, 1}) {
    sim::read_result(tiksim::VectorResult::extreme, sim::dtype_for<T>(), 4 * word,
                     word == 0 ? &value : &index, at("GetReduceMaxMinCount"));
  }
}

template <class T>
void GetReduceRepeatMaxMinSpr(T& value, T& index, TIKSIM_HERE) {
  GetReduceMaxMinCount(value, index, at);
}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
