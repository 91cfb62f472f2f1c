// DataCopy, DataCopyPad and the atomic mode. The copy out of L0C is in cube.h.
#pragma once

#include "tensors.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
enum pad_t : uint8_t { PAD_NONE };

namespace AscendC {

struct DataCopyParams {
  DataCopyParams() = default;
  DataCopyParams(uint16_t count, uint16_t length, uint16_t src_gap, uint16_t dst_gap)
      : blockCount(count), blockLen(length), srcGap(src_gap), dstGap(dst_gap) {}

  uint16_t blockCount = 1;
  uint16_t blockLen = 0;
  union {
    uint16_t srcGap = 0;
    uint16_t srcStride;
  };
  union {
    uint16_t dstGap = 0;
    uint16_t dstStride;
  };
};

struct DataCopyExtParams {
  DataCopyExtParams() = default;
  DataCopyExtParams(uint16_t count, uint32_t length, uint32_t src_gap, uint32_t dst_gap,
                    uint32_t reserved)
      : blockCount(count),
        blockLen(length),
        srcStride(src_gap),
        dstStride(dst_gap),
        rsv(reserved) {}

  uint16_t blockCount = 1;
  uint32_t blockLen = 0;
  uint32_t srcStride = 0;
  uint32_t dstStride = 0;
  uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() = default;
  DataCopyPadExtParams(bool pads, uint8_t left, uint8_t right, T value)
      : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}

  bool isPad = false;
  uint8_t leftPadding = 0;
  uint8_t rightPadding = 0;
  T paddingValue = {};
};

/// Its value is a bit pattern.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

struct Nd2NzParams {
  Nd2NzParams() = default;
  Nd2NzParams(uint16_t matrices, uint16_t rows, uint16_t cols, uint16_t src_matrix_stride,
              uint16_t src_pitch, uint16_t dst_c0_stride, uint16_t dst_row_stride,
              uint16_t dst_matrix_stride)
      : ndNum(matrices),
        nValue(rows),
        dValue(cols),
        srcNdMatrixStride(src_matrix_stride),
        srcDValue(src_pitch),
        dstNzC0Stride(dst_c0_stride),
        dstNzNStride(dst_row_stride),
        dstNzMatrixStride(dst_matrix_stride) {}

  uint16_t ndNum = 0;
  uint16_t nValue = 0;
  uint16_t dValue = 0;
  uint16_t srcNdMatrixStride = 0;
  uint16_t srcDValue = 0;
  uint16_t dstNzC0Stride = 0;
  uint16_t dstNzNStride = 0;
  uint16_t dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
  Nz2NdParamsFull() = default;
  Nz2NdParamsFull(uint16_t matrices, uint16_t rows, uint16_t cols, uint16_t src_matrix_stride,
                  uint16_t src_group_rows, uint16_t dst_pitch, uint16_t dst_matrix_stride)
      : ndNum(matrices),
        nValue(rows),
        dValue(cols),
        srcNdMatrixStride(src_matrix_stride),
        srcNStride(src_group_rows),
        dstDStride(dst_pitch),
        dstNdMatrixStride(dst_matrix_stride) {}

  uint16_t ndNum = 1;
  uint16_t nValue = 0;
  uint16_t dValue = 0;
  uint16_t srcNdMatrixStride = 1;
  uint16_t srcNStride = 0;
  uint16_t dstDStride = 0;
  uint16_t dstNdMatrixStride = 1;
};

enum class BlockMode : uint8_t {
  BLOCK_MODE_NORMAL,
  BLOCK_MODE_MATRIX,
  BLOCK_MODE_VECTOR,
  BLOCK_MODE_SMALL_CHANNEL,
  BLOCK_MODE_DEPTHWISE
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

/// These fields are for the path from L0C to UB, which the 910B lacks. Other paths ignore them.
struct DataCopyEnhancedParams {
  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
  DeqScale deqScale = DeqScale::DEQ_NONE;
  uint64_t deqValue = 0;
  uint8_t sidStoreMode = 0;
  bool isRelu = false;
  pad_t padMode = PAD_NONE;
  uint64_t padValue = 0;
  uint64_t deqTensorAddr = 0;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments name templates
#define TIKSIM_DATA_COPY(Dst, Src)                                                                 \
  template <class T>                                                                               \
  void DataCopy(const Dst<T>& dst, const Src<T>& src, uint32_t count, TIKSIM_HERE) {               \
    sim::copy(dst, src, count, at("DataCopy"));                                                    \
  }                                                                                                \
  template <class T, class U = T>                                                                  \
  void DataCopy(const Dst<T>& dst, const Src<U>& src, const DataCopyParams& params, TIKSIM_HERE) { \
    sim::copy(dst, src, {0, params.blockCount, params.blockLen, params.srcGap, params.dstGap},     \
              at("DataCopy"));                                                                     \
  }                                                                                                \
  template <class T, class U = T>                                                                  \
  void DataCopy(const Dst<T>& dst, const Src<U>& src, const DataCopyParams& params,                \
                const DataCopyEnhancedParams& /*enhanced*/, TIKSIM_HERE) {                         \
    DataCopy(dst, src, params, at);                                                                \
  }
// NOLINTEND(bugprone-macro-parentheses)
TIKSIM_DATA_COPY(LocalTensor, GlobalTensor)
TIKSIM_DATA_COPY(GlobalTensor, LocalTensor)
TIKSIM_DATA_COPY(LocalTensor, LocalTensor)
#undef TIKSIM_DATA_COPY

template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params,
              TIKSIM_HERE) {
  sim::copy_nd2nz(
      dst, src,
      {params.ndNum, params.nValue, params.dValue, params.srcNdMatrixStride, params.srcDValue,
       params.dstNzC0Stride, params.dstNzNStride, params.dstNzMatrixStride},
      at("DataCopy"));
}

/// One axis of a slice, the innermost first: runs with `stride` elements between them.
struct SliceInfo {
  uint32_t startIndex = 0;
  uint32_t endIndex = ONE_BLK_SIZE - 1;
  uint32_t stride = 0;
  uint32_t burstLen = 1;  ///< Of a run: in blocks on the innermost axis, and 1 on the others.
  uint32_t shapeValue = 0;
};

/// One copy for each row of the slice.
template <class T, template <class> class Dst, template <class> class Src>
void DataCopy(const Dst<T>& dst, const Src<T>& src, const SliceInfo* to, const SliceInfo* from,
              uint32_t axes = 1, TIKSIM_HERE) {
  const auto runs = [](const SliceInfo& axis, uint32_t length) {
    return (axis.endIndex - axis.startIndex + 1 + axis.stride) / (length + axis.stride);
  };
  const auto start_of = [&](const SliceInfo* slice, uint32_t row) {
    uint64_t start = slice[0].startIndex;
    for (uint32_t axis = 1, pitch = slice[0].shapeValue; axis < axes;
         pitch *= slice[axis++].shapeValue) {
      start += uint64_t{pitch} *
               (slice[axis].startIndex + row % runs(slice[axis], 1) * (slice[axis].stride + 1));
      row /= runs(slice[axis], 1);
    }
    return start;
  };
  uint32_t rows = 1;
  for (uint32_t axis = 1; axis < axes; ++axis) rows *= runs(from[axis], 1);
  const tiksim::Index gap_unit_in_dst = std::is_same_v<Dst<T>, LocalTensor<T>> ? ONE_BLK_SIZE : 1;
  for (uint32_t row = 0; row < rows; ++row) {
    sim::copy_pad(dst[start_of(to, row)], src[start_of(from, row)],
                  {runs(from[0], sim::elements_in<T>(from[0].burstLen * ONE_BLK_SIZE)),
                   tiksim::Index{from[0].burstLen} * ONE_BLK_SIZE,
                   sim::bytes_of<T>(to[0].stride) / gap_unit_in_dst,
                   sim::bytes_of<T>(from[0].stride) / (ONE_BLK_SIZE / gap_unit_in_dst)},
                  at("DataCopy"));
  }
}

/// One copy for each group of 16 columns.
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params,
              TIKSIM_HERE) {
  const tiksim::Index blocks = sim::bytes_of<T>(BLOCK_CUBE) / ONE_BLK_SIZE;
  const tiksim::Index gap = sim::bytes_of<T>(params.dstDStride) / ONE_BLK_SIZE - blocks;
  for (uint32_t matrix = 0; matrix < params.ndNum; ++matrix) {
    for (uint32_t col = 0; col < params.dValue; col += BLOCK_CUBE) {
      sim::copy(dst[matrix * params.dstNdMatrixStride + col],
                src[matrix * params.srcNdMatrixStride * BLOCK_CUBE * BLOCK_CUBE +
                    col * params.srcNStride],
                {0, params.nValue, blocks, 0, gap}, at("DataCopy"));
    }
  }
}

template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyExtParams& params, const DataCopyPadExtParams<T>& pad, TIKSIM_HERE) {
  sim::copy_pad(
      dst, src,
      {params.blockCount, params.blockLen, params.dstStride, params.srcStride, pad.rightPadding,
       pad.leftPadding, pad.isPad ? std::optional(sim::immediate(pad.paddingValue)) : std::nullopt},
      at("DataCopyPad"));
}

template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyParams& params, const DataCopyPadParams& pad, TIKSIM_HERE) {
  T value;
  std::memcpy(static_cast<void*>(&value), &pad.paddingValue, std::min(sizeof(T), sizeof(uint64_t)));
  DataCopyPad(dst, src, {params.blockCount, params.blockLen, params.srcGap, params.dstGap, 0},
              DataCopyPadExtParams<T>(pad.isPad, pad.leftPadding, pad.rightPadding, value), at);
}

template <class T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyExtParams& params, TIKSIM_HERE) {
  sim::copy_pad(dst, src, {params.blockCount, params.blockLen, params.dstStride, params.srcStride},
                at("DataCopyPad"));
}

template <class T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyParams& params, TIKSIM_HERE) {
  DataCopyPad(dst, src, {params.blockCount, params.blockLen, params.srcGap, params.dstGap, 0}, at);
}

template <class T, TPosition = TPosition::MAX>
void SetPadValue(T value) {
  sim::set_pad_value(sim::immediate(value));
}

template <class T>
void InitOutput(const GlobalTensor<T>& dst, uint32_t count, sim::Scalar<T> value = 0, TIKSIM_HERE) {
  sim::init_output(dst, count, sim::immediate(value), at("InitOutput"));
}

template <class T>
void SetAtomicAdd(TIKSIM_HERE) {
  sim::set_atomic(tiksim::AtomicOp::add, sim::dtype_for<T>(), at("SetAtomicAdd"));
}
template <class T>
void SetAtomicMax(TIKSIM_HERE) {
  sim::set_atomic(tiksim::AtomicOp::max, sim::dtype_for<T>(), at("SetAtomicMax"));
}
template <class T>
void SetAtomicMin(TIKSIM_HERE) {
  sim::set_atomic(tiksim::AtomicOp::min, sim::dtype_for<T>(), at("SetAtomicMin"));
}
template <class T>
void SetAtomicType(TIKSIM_HERE) {
  sim::set_atomic(std::nullopt, sim::dtype_for<T>(), at("SetAtomicType"));
}

inline void SetAtomicNone() { sim::set_atomic_none(); }
inline void DisableDmaAtomic() { sim::set_atomic_none(); }

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
