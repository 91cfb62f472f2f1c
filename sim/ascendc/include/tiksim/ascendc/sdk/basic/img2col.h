// The form of LoadData that loads a window of an image, and the registers that it reads.
#pragma once

#include "tensors.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace AscendC {

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct IsResetLoad3dConfig {
  bool isSetFMatrix = true;
  bool isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{};

struct LoadDataRepeatParam {
  uint16_t repeatStride = 0;
  uint8_t repeatTime = 1;
  uint8_t repeatMode = 0;
};

template <class T>
struct LoadData3DParamsV2 {
  LoadData3DParamsV2() = default;
  LoadData3DParamsV2(const uint8_t* pad, uint16_t height, uint16_t width, uint16_t channels,
                     uint16_t k_extension, uint16_t m_extension, uint16_t k_start, uint16_t m_start,
                     uint8_t stride_w, uint8_t stride_h, uint8_t filter_w, uint8_t filter_h,
                     uint8_t dilation_w, uint8_t dilation_h, bool transposes, bool small_k,
                     T pad_value, bool wide = false, bool tall = false, bool from_right = false)
      : l1H(height),
        l1W(width),
        channelSize(channels),
        kExtension(k_extension),
        mExtension(m_extension),
        kStartPt(k_start),
        mStartPt(m_start),
        strideW(stride_w),
        strideH(stride_h),
        filterW(filter_w),
        filterH(filter_h),
        dilationFilterW(dilation_w),
        dilationFilterH(dilation_h),
        enTranspose(transposes),
        enSmallK(small_k),
        padValue(pad_value),
        filterSizeW(wide),
        filterSizeH(tall),
        fMatrixCtrl(from_right) {
    std::copy_n(pad, PAD_SIZE, padList);
  }

  uint8_t padList[PAD_SIZE] = {};
  uint16_t l1H = 0;
  uint16_t l1W = 0;
  uint16_t channelSize = 0;
  uint16_t kExtension = 0;
  uint16_t mExtension = 0;
  uint16_t kStartPt = 0;
  uint16_t mStartPt = 0;
  uint8_t strideW = 1;
  uint8_t strideH = 1;
  uint8_t filterW = 1;
  uint8_t filterH = 1;
  uint8_t dilationFilterW = 1;
  uint8_t dilationFilterH = 1;
  bool enTranspose = false;
  bool enSmallK = false;
  T padValue = {};
  bool filterSizeW = false;
  bool filterSizeH = false;
  bool fMatrixCtrl = false;
};

/// The same fields, packed as the instruction holds them.
struct LoadData3DParamsV2Pro {
  uint16_t channelSize = 0;
  bool enTranspose = false;
  bool enSmallK = false;
  bool filterSizeW = false;
  bool filterSizeH = false;
  bool fMatrixCtrl = false;
  uint64_t extConfig = 0;
  uint64_t filterConfig = 0x0101'0101'0101;
};

inline void SetFmatrix(uint16_t height, uint16_t width, const uint8_t* pad, FmatrixMode /*mode*/) {
  tiksim::Load3dv2Args& load = sim::cube_registers().load;
  load.l1_h = height;
  load.l1_w = width;
  std::copy_n(pad, PAD_SIZE, load.pad.begin());
}
inline void Load3DSetFMatrixCal(uint16_t height, uint16_t width, const uint8_t* pad) {
  SetFmatrix(height, width, pad, FmatrixMode::FMATRIX_LEFT);
}

template <class T>
void SetLoadDataPaddingValue(T value) {
  sim::cube_registers().load.pad_value = sim::immediate(value);
}

inline void SetLoadDataBoundary(uint32_t bytes) { sim::cube_registers().load.boundary = bytes; }

inline void SetLoadDataRepeat(const LoadDataRepeatParam& params) {
  tiksim::Load3dv2Args& load = sim::cube_registers().load;
  load.repeat = params.repeatTime;
  load.repeat_stride = params.repeatStride;
  load.repeats_along_k = params.repeatMode != 0;
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
              const std::same_as<LoadData3DParamsV2Pro> auto& params, TIKSIM_HERE) {
  const auto extent = [&](unsigned i) { return static_cast<uint16_t>(params.extConfig >> 16 * i); };
  const auto filter = [&](unsigned i) {
    return static_cast<uint8_t>(params.filterConfig >> 8 * i);
  };
  tiksim::Load3dv2Args args = sim::cube_registers().load;
  args.channels = params.channelSize;
  args.k_extension = extent(0);
  args.m_extension = extent(1);
  args.k_start = extent(2);
  args.m_start = extent(3);
  args.stride_w = filter(0);
  args.stride_h = filter(1);
  args.filter_w = filter(2) + (params.filterSizeW ? 256 : 0);
  args.filter_h = filter(3) + (params.filterSizeH ? 256 : 0);
  args.dilation_filter_w = filter(4);
  args.dilation_filter_h = filter(5);
  args.transpose = params.enTranspose;
  sim::load3dv2(dst, src, args, at("LoadData"));
}

template <class T, const IsResetLoad3dConfig& kSets = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
              const LoadData3DParamsV2<U>& params, TIKSIM_HERE) {
  if (kSets.isSetFMatrix) Load3DSetFMatrixCal(params.l1H, params.l1W, params.padList);
  if (kSets.isSetPadding) SetLoadDataPaddingValue(params.padValue);
  const std::array<uint16_t, 4> extents{params.kExtension, params.mExtension, params.kStartPt,
                                        params.mStartPt};
  const std::array<uint8_t, 8> filter{params.strideW,         params.strideH,
                                      params.filterW,         params.filterH,
                                      params.dilationFilterW, params.dilationFilterH};
  LoadData(dst, src,
           LoadData3DParamsV2Pro{params.channelSize, params.enTranspose, params.enSmallK,
                                 params.filterSizeW, params.filterSizeH, params.fMatrixCtrl,
                                 std::bit_cast<uint64_t>(extents), std::bit_cast<uint64_t>(filter)},
           at);
}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
