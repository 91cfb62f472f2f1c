// The vector calls that move elements across lanes.
#pragma once

#include "vector.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace AscendC {

struct BrcbRepeatParams {
  BrcbRepeatParams() = default;
  BrcbRepeatParams(uint16_t dst_blk, uint16_t dst_rep)
      : dstBlkStride(dst_blk), dstRepStride(dst_rep) {}

  uint16_t dstBlkStride = 1;
  uint16_t dstRepStride = 8;
};

struct TransDataTo5HDParams {
  constexpr TransDataTo5HDParams() = default;
  constexpr TransDataTo5HDParams(bool dst_high, bool src_high, uint8_t repeat, uint16_t dst_rep,
                                 uint16_t src_rep)
      : dstHighHalf(dst_high),
        srcHighHalf(src_high),
        repeatTimes(repeat),
        dstRepStride(dst_rep),
        srcRepStride(src_rep) {}

  bool dstHighHalf = false;
  bool srcHighHalf = false;
  uint8_t repeatTimes = 1;
  uint16_t dstRepStride = 0;
  uint16_t srcRepStride = 0;
};

enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE,
  TRANSPOSE_NZ2ND_0213,
  TRANSPOSE_NZ2NZ_0213,
  TRANSPOSE_NZ2NZ_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITHOUT_N,
  TRANSPOSE_NZ2NZ_012_WITHOUT_N,
  TRANSPOSE_ND2ND_ONLY,
  TRANSPOSE_ND_UB_GM,
  TRANSPOSE_GRAD_ND_UB_GM,
  TRANSPOSE_ND2ND_B16,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW
};

struct TransposeParamsExt {
  uint16_t nSize = 0;
  uint16_t cSize = 0;
  uint16_t hSize = 0;
  uint16_t wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, tiksim::Index repeat,
          const BrcbRepeatParams& strides, TIKSIM_HERE) {
  sim::broadcast(dst, src, {repeat, strides.dstBlkStride, strides.dstRepStride}, at("Brcb"));
}

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, TIKSIM_HERE) {
  sim::transpose(dst, src, at("Transpose"));
}

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<uint8_t>& work, const TransposeParamsExt& params, TIKSIM_HERE) {
  using enum TransposeType;
  if (params.transposeType == TRANSPOSE_ND2ND_B16) return Transpose(dst, src, at);
  const bool to_nhwc = params.transposeType == TRANSPOSE_NCHW2NHWC;
  if (sizeof(T) == 1 || (!to_nhwc && params.transposeType != TRANSPOSE_NHWC2NCHW))
    sim::not_provided("this kind of transposition, or its 8-bit form", at("Transpose"));
  const tiksim::Index pixels = tiksim::Index{params.hSize} * params.wSize;
  sim::transpose_matrices(dst, src, work, work.GetLength(), params.nSize,
                          to_nhwc ? params.cSize : pixels, to_nhwc ? pixels : params.cSize,
                          at("Transpose"));
}

template <class T>
void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params,
                    TIKSIM_HERE) {
  sim::transpose_blocks(dst, src, sim::dtype_for<T>(),
                        {params.dstHighHalf, params.srcHighHalf, params.repeatTimes,
                         params.dstRepStride, params.srcRepStride},
                        at("TransDataTo5HD"));
}

template <class T>
void TransDataTo5HD(const LocalTensor<T> (&dst)[NCHW_CONV_ADDR_LIST_SIZE],
                    const LocalTensor<T> (&src)[NCHW_CONV_ADDR_LIST_SIZE],
                    const TransDataTo5HDParams& params, TIKSIM_HERE) {
  uint64_t addresses[2][NCHW_CONV_ADDR_LIST_SIZE];
  for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
    addresses[0][i] = dst[i].GetPhyAddr();
    addresses[1][i] = src[i].GetPhyAddr();
  }
  TransDataTo5HD<T>(addresses[0], addresses[1], params, at);
}

/// The two lists of addresses lie in UB.
template <class T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params, TIKSIM_HERE) {
  uint64_t addresses[2][NCHW_CONV_ADDR_LIST_SIZE];
  for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
    addresses[0][i] = dst.GetValue(i, at);
    addresses[1][i] = src.GetValue(i, at);
  }
  TransDataTo5HD<T>(addresses[0], addresses[1], params, at);
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, sim::Scalar<T> first, uint32_t count, TIKSIM_HERE) {
  sim::create_index(dst, sim::immediate(first), count, at("CreateVecIndex"));
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, sim::Scalar<T> first, uint64_t lanes, uint8_t repeat,
                    uint16_t dst_blk, uint8_t dst_rep, TIKSIM_HERE) {
  if (dst_blk != 1) sim::not_provided("a block stride other than 1", at("CreateVecIndex"));
  if (repeat == 0) return;
  CreateVecIndex(dst, first, lanes, at);
  const uint32_t step = sim::elements_in<T>(dst_rep * ONE_BLK_SIZE);
  for (uint32_t i = 1; i < repeat; ++i) {
    sim::pipe_barrier(tiksim::Pipe::V, at("CreateVecIndex"));
    sim::unary(tiksim::Op::vadds, dst[i * step], dst[(i - 1) * step],
               sim::elements_in<T>(ONE_REPEAT_BYTE_SIZE), {static_cast<tiksim::Index>(lanes)},
               at("CreateVecIndex"));
  }
}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
