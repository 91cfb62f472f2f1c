// Gathers and sorts.
#pragma once

#include "vector.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace AscendC {

struct GatherRepeatParams {
  GatherRepeatParams() = default;
  GatherRepeatParams(uint8_t dst_blk, uint8_t dst_rep)
      : dstBlkStride(dst_blk), dstRepStride(dst_rep) {}

  uint8_t dstBlkStride = 1;
  uint16_t dstRepStride = 8;
};

struct GatherMaskParams {
  GatherMaskParams() = default;
  GatherMaskParams(uint8_t src_blk, uint16_t repeat, uint16_t src_rep, uint8_t bits_rep)
      : src0BlockStride(src_blk),
        repeatTimes(repeat),
        src0RepeatStride(src_rep),
        src1RepeatStride(bits_rep) {}

  tiksim::CompressArgs with(bool counts, uint32_t count) const {
    return {repeatTimes, src0BlockStride, src0RepeatStride, src1RepeatStride,
            counts ? std::optional<tiksim::Index>(count) : std::nullopt};
  }

  uint8_t src0BlockStride = 1;
  uint16_t repeatTimes = 0;
  uint16_t src0RepeatStride = 8;
  uint8_t src1RepeatStride = 8;
};

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, uint32_t count, TIKSIM_HERE) {
  sim::gather(dst, src, offsets, {.mask = tiksim::Mask::total(count), .base = base}, at("Gather"));
}

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, sim::Lanes mask,
            tiksim::Index repeat, uint16_t dst_rep, TIKSIM_HERE) {
  sim::gather(dst, src, offsets, {mask(true), repeat, dst_rep, base}, at("Gather"));
}

template <class T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const LocalTensor<uint32_t>& offsets, tiksim::Index repeat,
             const GatherRepeatParams& strides, TIKSIM_HERE) {
  sim::gather_blocks(dst, src, offsets, {repeat, strides.dstBlkStride, strides.dstRepStride},
                     at("Gatherb"));
}

template <class T, class U, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& bits,
                bool counts, uint32_t count, const GatherMaskParams& params, uint64_t& kept,
                TIKSIM_HERE) {
  kept = sim::compress(dst, src, bits, {}, params.with(counts, count), at("GatherMask"));
}

template <class T, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counts,
                uint32_t count, const GatherMaskParams& params, uint64_t& kept, TIKSIM_HERE) {
  kept = sim::compress(dst, src, {}, static_cast<tiksim::Keep>(pattern), params.with(counts, count),
                       at("GatherMask"));
}

inline constexpr uint8_t MRG_SORT_ELEMENT_LEN = 4;

struct MrgSort4Info {
  MrgSort4Info() = default;
  MrgSort4Info(const uint16_t* lengths, bool stops, uint16_t lists, uint16_t repeat)
      : ifExhaustedSuspension(stops), validBit(lists), repeatTimes(repeat) {
    std::copy_n(lengths, MRG_SORT_ELEMENT_LEN, elementLengths);
  }

  uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  uint8_t repeatTimes = 1;
};

template <class T>
struct MrgSortSrcList {
  MrgSortSrcList() = default;
  MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second,
                 const LocalTensor<T>& third, const LocalTensor<T>& fourth)
      : src1(first), src2(second), src3(third), src4(fourth) {}

  LocalTensor<T> src1, src2, src3, src4;
};

template <class T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores,
            const LocalTensor<uint32_t>& indices, int32_t repeat, TIKSIM_HERE) {
  sim::sort32(dst, scores, indices, repeat, at("Sort32"));
}

template <class T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const MrgSort4Info& params,
             TIKSIM_HERE) {
  const uint16_t* lengths = params.elementLengths;
  sim::merge(dst, {lists.src1, lists.src2, lists.src3, lists.src4},
             {{lengths[0], lengths[1], lengths[2], lengths[3]},
              std::countr_one(params.validBit),
              params.ifExhaustedSuspension,
              params.repeatTimes},
             at("MrgSort"));
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth,
                             TIKSIM_HERE) {
  uint16_t taken[MRG_SORT_ELEMENT_LEN] = {};
  sim::read_result(tiksim::VectorResult::merged, tiksim::DType::u64, 0, taken,
                   at("GetMrgSortResult"));
  first = taken[0];
  second = taken[1];
  third = taken[2];
  fourth = taken[3];
}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
