// The cube's calls: loads into L0, Mmad, and the ways out of L0C.
#pragma once

#include "tensors.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
enum QuantMode_t : uint8_t {
  NoQuant,
  F322F16,
  F322BF16,
  DEQF16,
  VDEQF16,
  QF322B8_PRE,
  VQF322B8_PRE,
  REQ8,
  VREQ8
};

namespace AscendC {

using ::QuantMode_t;

template <class T>
struct InitConstValueParams {
  InitConstValueParams() = default;
  InitConstValueParams(uint16_t repeat, uint16_t blocks, uint16_t gap, T value)
      : repeatTimes(repeat), blockNum(blocks), dstGap(gap), initValue(value) {}
  InitConstValueParams(uint16_t repeat, T value) : repeatTimes(repeat), initValue(value) {}

  uint16_t repeatTimes = 0;
  uint16_t blockNum = 0;
  uint16_t dstGap = 0;
  T initValue = {};
};

struct LoadData2DParams {
  LoadData2DParams() = default;
  LoadData2DParams(uint16_t index, uint8_t repeat, uint16_t src_stride, uint8_t stream,
                   uint16_t dst_gap, bool transposes, uint8_t counts_down)
      : startIndex(index),
        repeatTimes(repeat),
        srcStride(src_stride),
        sid(stream),
        dstGap(dst_gap),
        ifTranspose(transposes),
        addrMode(counts_down) {}

  operator tiksim::Load2dArgs() const {
    return {startIndex,
            repeatTimes,
            dstGap,
            srcStride,
            sid,
            ifTranspose,
            addrMode != 0 ? tiksim::AddrMode::dec : tiksim::AddrMode::inc};
  }

  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0;
  uint8_t sid = 0;
  uint16_t dstGap = 0;
  bool ifTranspose = false;
  uint8_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

/// For later chips. Files that serve several name it in code that the 910B never runs.
struct LoadData2DParamsV2 {
  uint32_t mStartPosition = 0;
  uint32_t kStartPosition = 0;
  uint16_t mStep = 0;
  uint16_t kStep = 0;
  int32_t srcStride = 0;
  uint16_t dstStride = 0;
  bool ifTranspose = false;
  uint8_t sid = 0;
};

struct LoadData2dTransposeParams {
  LoadData2dTransposeParams() = default;
  LoadData2dTransposeParams(uint16_t index, uint8_t repeat, uint16_t src_stride, uint16_t dst_gap,
                            uint16_t dst_frac_gap, uint8_t counts_down = 0)
      : startIndex(index),
        repeatTimes(repeat),
        srcStride(src_stride),
        dstGap(dst_gap),
        dstFracGap(dst_frac_gap),
        addrMode(counts_down) {}

  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0;
  uint16_t dstGap = 0;
  uint16_t dstFracGap = 0;
  uint8_t addrMode = 0;
};

struct MmadParams {
  MmadParams() = default;
  MmadParams(uint16_t rows, uint16_t cols, uint16_t depth, uint8_t unit_flag, bool from_bias_table,
             bool starts_at_zero)
      : m(rows),
        n(cols),
        k(depth),
        unitFlag(unit_flag),
        cmatrixSource(from_bias_table),
        cmatrixInitVal(starts_at_zero) {}
  MmadParams(uint16_t rows, uint16_t cols, uint16_t depth, bool accumulates, int32_t /*offset*/,
             bool /*sparse*/, bool /*winograd_a*/, bool /*winograd_b*/)
      : m(rows), n(cols), k(depth), isBias(accumulates) {}

  operator tiksim::MmadArgs() const {
    return {.m = m,
            .k = k,
            .n = n,
            .accumulate = isBias || !cmatrixInitVal,
            .unit_flag = static_cast<tiksim::UnitFlag>(unitFlag),
            .pads_k_to_16 = kDirectionAlign};
  }

  uint16_t m = 0;
  uint16_t n = 0;
  uint16_t k = 0;
  bool isBias = false;
  uint8_t unitFlag = 0;
  bool kDirectionAlign = false;
  bool cmatrixSource = false;
  bool cmatrixInitVal = true;
};

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
  CO2Layout format;
  bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};

struct FixpipeParamsV220 {
  FixpipeParamsV220() = default;
  FixpipeParamsV220(uint16_t cols, uint16_t rows, uint16_t src_stride, uint32_t dst_stride,
                    bool relu, QuantMode_t quant = NoQuant, int64_t scale = 0,
                    uint16_t matrices = 1, uint16_t src_matrix_stride = 0,
                    uint16_t dst_matrix_stride = 0, uint8_t unit_flag = 0, bool splits = false)
      : nSize(cols),
        mSize(rows),
        srcStride(src_stride),
        dstStride(dst_stride),
        quantPre(quant),
        deqScalar(scale),
        ndNum(matrices),
        srcNdStride(src_matrix_stride),
        dstNdStride(dst_matrix_stride),
        reluEn(relu),
        unitFlag(unit_flag),
        isChannelSplit(splits) {}

  uint16_t nSize = 0;
  uint16_t mSize = 0;
  uint16_t srcStride = 0;
  uint32_t dstStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  uint16_t ndNum = 1;
  uint16_t srcNdStride = 0;
  uint16_t dstNdStride = 0;
  bool reluEn = false;
  uint8_t unitFlag = 0;
  bool isChannelSplit = false;
};

/// For earlier chips, in the same way.
template <class T = int32_t>
struct FixpipeParams {
  FixpipeParams() = default;
  FixpipeParams(uint16_t bursts, uint16_t length, uint16_t src_gap, uint32_t dst_gap)
      : cburstNum(bursts), burstLen(length), srcStride(src_gap), dstStride(dst_gap) {}

  uint16_t cburstNum = 1;
  uint16_t burstLen = 1;
  uint16_t srcStride = 0;
  uint32_t dstStride = 0;
  struct {
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
  } quantParams;
  bool reluEn = false;
  struct {
    bool nz2ndEn = false;
    uint16_t ndNum = 1;
    uint16_t srcNdStride = 0;
    uint16_t dstNdStride = 0;
    uint16_t originalNSize = 0;
  } nz2ndParams;
  uint8_t unitFlag = 0;
};

struct DataCopyCO12DstParams {
  DataCopyCO12DstParams() = default;
  DataCopyCO12DstParams(uint16_t cols, uint16_t rows, uint32_t dst_stride, uint16_t src_stride,
                        QuantMode_t quant, uint8_t relu, bool splits, bool row_major)
      : nSize(cols),
        mSize(rows),
        dstStride(dst_stride),
        srcStride(src_stride),
        quantPre(quant),
        reluPre(relu),
        channelSplit(splits),
        nz2ndEn(row_major) {}

  uint8_t sid = 0;
  uint16_t nSize = 0;
  uint16_t mSize = 0;
  uint32_t dstStride = 0;
  uint16_t srcStride = 0;
  uint8_t unitFlag = 0;
  QuantMode_t quantPre = NoQuant;
  uint8_t reluPre = 0;
  bool channelSplit = false;
  bool nz2ndEn = false;
};

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)

namespace tiksim::ascendc {

inline void fixpipe(const Address& dst, const Operand& src, const Operand& words,
                    const AscendC::FixpipeParamsV220& params, bool row_major, const Call& at) {
  const QuantMode_t mode = params.quantPre;
  const Quantise quantise = mode == NoQuant                       ? Quantise::no
                            : mode == F322F16 || mode == F322BF16 ? Quantise::narrow
                            : mode == DEQF16 || mode == QF322B8_PRE || mode == REQ8
                                ? Quantise::by_scalar
                                : Quantise::by_tensor;
  fixpipe(dst, src,
          {params.nSize, params.mSize, params.srcStride, params.dstStride,
           row_major ? params.ndNum : 1, params.srcNdStride, params.dstNdStride, params.deqScalar,
           words, params.reluEn, params.isChannelSplit, static_cast<UnitFlag>(params.unitFlag),
           row_major ? FixLayout::nd : FixLayout::nz},
          quantise, at);
}

inline void fixpipe(const Address& dst, const Operand& src,
                    const AscendC::DataCopyCO12DstParams& params, const Call& at) {
  if (params.reluPre > 1) not_provided("a leaky or per-column ReLU", at);
  const FixpipeRegisters& set = fixpipe_registers();
  fixpipe(dst, src, set.quant_tensor,
          AscendC::FixpipeParamsV220(params.nSize, params.mSize, params.srcStride, params.dstStride,
                                     params.reluPre == 1, params.quantPre, set.quant, set.nd_num,
                                     set.src_nd_stride, set.dst_nd_stride, params.unitFlag,
                                     params.channelSplit),
          params.nz2ndEn, at);
}

}  // namespace tiksim::ascendc

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace AscendC {

template <class T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<T>& params, TIKSIM_HERE) {
  sim::fill(dst, sim::immediate(params.initValue), params.repeatTimes, params.blockNum,
            params.dstGap, at("Fill"));
}

template <class T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<T>& params, TIKSIM_HERE) {
  sim::fill(dst, sim::immediate(params.initValue), params.repeatTimes, params.blockNum,
            params.dstGap, at("InitConstValue"));
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& params,
              TIKSIM_HERE) {
  sim::load2d(dst, src, params, at("LoadData"));
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParams& params,
              TIKSIM_HERE) {
  sim::load2d(dst, src, params, at("LoadData"));
}

template <class T>
void LoadData(const LocalTensor<T>& /*dst*/, const LocalTensor<T>& /*src*/,
              const std::same_as<LoadData2DParamsV2> auto& /*params*/, TIKSIM_HERE) {
  sim::not_provided("LoadData2DParamsV2, which the 910B lacks", at("LoadData"));
}

template <class T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& params, TIKSIM_HERE) {
  if (params.addrMode != 0) sim::not_provided("addrMode 1", at("LoadDataWithTranspose"));
  sim::load2d_transpose(
      dst, src,
      {params.startIndex, params.repeatTimes, params.srcStride, params.dstGap, params.dstFracGap},
      at("LoadDataWithTranspose"));
}

/// Template libraries name these in code that most of their kernels never use.
template <class T, class U>
void LoadDataWithSparse(const LocalTensor<T>& /*dst*/, const LocalTensor<T>& /*src*/,
                        const LocalTensor<U>& /*indices*/, const LoadData2DParams& /*params*/,
                        TIKSIM_HERE) {
  sim::not_provided("sparse operands", at("LoadDataWithSparse"));
}

template <class T, class U>
void MmadWithSparse(const LocalTensor<T>& /*dst*/, const LocalTensor<U>& /*a*/,
                    const LocalTensor<U>& /*b*/, const MmadParams& /*params*/, TIKSIM_HERE) {
  sim::not_provided("sparse operands", at("MmadWithSparse"));
}

template <class T, class U, class V>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<V>& b,
          const MmadParams& params, TIKSIM_HERE) {
  sim::mmad(dst, a, b, params, params.cmatrixSource, at("Mmad"));
}

/// A bias in L0C is the accumulator itself.
template <class T, class U, class V, class W>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<V>& b,
          const LocalTensor<W>& bias, const MmadParams& params, TIKSIM_HERE) {
  tiksim::MmadArgs args = params;
  args.bias_tensor = bias;
  sim::mmad(dst, a, b, args, bias.GetPosition() == static_cast<int32_t>(TPosition::C2), at("Mmad"));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a template
#define TIKSIM_OUT_OF_L0C(Dst)                                                                     \
  template <class T, class U, const FixpipeConfig& kConfig = CFG_ROW_MAJOR>                        \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params,      \
               TIKSIM_HERE) {                                                                      \
    sim::fixpipe(dst, src, sim::fixpipe_registers().quant_tensor, params,                          \
                 kConfig.format == CO2Layout::ROW_MAJOR, at("Fixpipe"));                           \
  }                                                                                                \
  template <class T, class U, const FixpipeConfig& kConfig = CFG_ROW_MAJOR>                        \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& words,   \
               const FixpipeParamsV220& params, TIKSIM_HERE) {                                     \
    sim::fixpipe(dst, src, words, params, kConfig.format == CO2Layout::ROW_MAJOR, at("Fixpipe"));  \
  }                                                                                                \
  template <class T, class U, class V>                                                             \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src,                                       \
               const LocalTensor<uint64_t>& /*words*/, const FixpipeParams<V>& params,             \
               TIKSIM_HERE) {                                                                      \
    Fixpipe(dst, src, params, at);                                                                 \
  }                                                                                                \
  template <class T, class U, class V>                                                             \
  void Fixpipe(const Dst<T>& /*dst*/, const LocalTensor<U>& /*src*/,                               \
               const FixpipeParams<V>& /*params*/, TIKSIM_HERE) {                                  \
    sim::not_provided("FixpipeParams. Use FixpipeParamsV220", at("Fixpipe"));                      \
  }                                                                                                \
  template <class T, class U>                                                                      \
  void DataCopy(const Dst<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params, \
                TIKSIM_HERE) {                                                                     \
    sim::fixpipe(dst, src, params, at("DataCopy"));                                                \
  }
// NOLINTEND(bugprone-macro-parentheses)
TIKSIM_OUT_OF_L0C(GlobalTensor)
TIKSIM_OUT_OF_L0C(LocalTensor)
#undef TIKSIM_OUT_OF_L0C

inline void SetFixpipeNz2ndFlag(uint16_t matrices, uint16_t src_stride, uint16_t dst_stride) {
  sim::FixpipeRegisters& registers = sim::fixpipe_registers();
  registers.nd_num = matrices;
  registers.src_nd_stride = src_stride;
  registers.dst_nd_stride = dst_stride;
}

inline void SetFixpipePreQuantFlag(uint64_t word) { sim::fixpipe_registers().quant = word; }

template <class T, bool kForRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& words, bool /*unit_flag*/ = false, TIKSIM_HERE) {
  if (kForRelu) sim::not_provided("a per-column ReLU", at("SetFixPipeConfig"));
  sim::fixpipe_registers().quant_tensor = words;
}

template <class T>
void SetFixPipeConfig(const LocalTensor<T>& /*relu*/, const LocalTensor<T>& words,
                      bool /*unit_flag*/ = false) {
  sim::fixpipe_registers().quant_tensor = words;
}

enum class HF32Mode : uint8_t { DISABLE, ENABLE };
enum class HF32TransMode : uint8_t { NEAREST_EVEN, NEAREST_ZERO };

inline void SetHF32Mode(bool on) { sim::cube_registers().hf32 = on; }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
inline void SetHF32TransMode(bool to_zero) { sim::cube_registers().hf32_ties_to_zero = to_zero; }
inline void SetHF32TransMode(HF32TransMode mode) {
  SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO);
}

/// The order in which the cube walks its tiles changes no value, and is not timed.
inline void SetMMLayoutTransform(bool /*by_rows*/, TIKSIM_HERE) {
  sim::note("the cube's order of tiles is not modelled", at("SetMMLayoutTransform"));
}
inline void SetMMRowMajor(TIKSIM_HERE) { SetMMLayoutTransform(true, at); }
inline void SetMMColumnMajor(TIKSIM_HERE) { SetMMLayoutTransform(false, at); }

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
