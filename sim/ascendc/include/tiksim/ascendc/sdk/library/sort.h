// Whole sorts, on pairs of a score and an index.
#pragma once

#include "../basic/gather.h"
#include "sizes.h"
#include "work.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are Ascend C's
namespace AscendC {

template <class T>
constexpr uint32_t GetSortLen(uint32_t count) {
  return count * tiksim::kSortPairBytes / sizeof(T);
}

template <class T>
constexpr uint32_t GetSortOffset(uint32_t count) {
  return GetSortLen<T>(count);
}

/// On this chip the scores are sorted as they lie.
template <class T>
void Concat(LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& /*work*/,
            int32_t /*repeat*/) {
  dst = src;
}

template <class T, bool kMerges>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores,
          const LocalTensor<uint32_t>& indices, const LocalTensor<T>& work, int32_t repeat,
          TIKSIM_HERE) {
  if (!kMerges) return sim::sort32(dst, scores, indices, repeat, at("Sort"));
  sim::sort_all(dst, scores, indices, work, repeat * tiksim::kSortedAtOnce, at("Sort"));
}

template <class T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
             const LocalTensor<T>& pairs, int32_t repeat, TIKSIM_HERE) {
  sim::split_pairs(scores, indices, pairs, repeat * tiksim::kSortedAtOnce, at("Extract"));
}

template <class T, bool kStops = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const uint16_t* lengths,
             uint32_t* taken, uint16_t valid, int32_t repeat, TIKSIM_HERE) {
  MrgSort(dst, lists, {lengths, kStops, valid, static_cast<uint16_t>(repeat)}, at);
  if (!kStops) return;
  uint16_t counts[MRG_SORT_ELEMENT_LEN] = {};
  GetMrgSortResult(counts[0], counts[1], counts[2], counts[3], at);
  std::ranges::copy(counts, taken);
}

struct TopKInfo {
  int32_t outter = 1;
  int32_t inner;
  int32_t n;
};

#define TIKSIM_TOP_K(PARAMETER, WORK, ...)                                               \
  template <class T, bool kHasIndices = false, bool kHasFinished = false, bool = false,  \
            TopKMode kMode = TopKMode::TOPK_NORMAL>                                      \
  void TopK(const LocalTensor<T>& values, const LocalTensor<int32_t>& indices,           \
            const LocalTensor<T>& src, const LocalTensor<int32_t>& src_indices,          \
            const LocalTensor<bool>& finished, PARAMETER() int32_t k, const TopkTiling&, \
            const TopKInfo& shape, bool largest = true, TIKSIM_HERE) {                   \
    const bool is_small = kMode == TopKMode::TOPK_NSMALL;                                \
    const tiksim::Index dst_pitch = tiksim::round_up(k, ONE_BLK_SIZE / sizeof(T));       \
    if (is_small && dst_pitch != k && shape.outter > 1)                                  \
      sim::not_provided("TOPK_NSMALL where k is not whole blocks", at("TopK"));          \
    sim::top_k({.dst = values,                                                           \
                .src = src,                                                              \
                .other = kHasIndices ? src_indices : sim::Input(),                       \
                .rows = shape.outter,                                                    \
                .cols = shape.n,                                                         \
                .pitch = shape.inner,                                                    \
                .dst_pitch = dst_pitch,                                                  \
                .other_pitch = is_small && kHasIndices ? shape.inner : 0},               \
               indices, k, largest, WORK, at("TopK"));                                   \
    for (int32_t row = 0; kHasFinished && row < shape.outter; ++row) {                   \
      if (finished.GetValue(row, at))                                                    \
        Duplicate(indices[row * tiksim::round_up(k, 8)], shape.n, k, at);                \
    }                                                                                    \
  }
TIKSIM_BOTH_FORMS(TIKSIM_TOP_K, )
#undef TIKSIM_TOP_K

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
