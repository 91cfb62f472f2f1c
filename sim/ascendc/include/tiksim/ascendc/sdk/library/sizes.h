// For the host: how much temporary space the library's functions want, and their tilings. A size
// does for every type, so the arguments that say more than the shape are not needed.
#pragma once

#include "../host/graph_types.h"
#include "../tiling/platform/platform_ascendc.h"
#include "tiksim/ascendc/library.hpp"
#include "tiksim/ascendc/tilings.hpp"

namespace tiksim::ascendc {

/// The last axis, and all before it.
struct Rows {
  Rows(Index rows, Index length) : count(rows), cols(length) {}
  Rows(const ge::Shape& shape)
      : cols(shape.GetDimNum() == 0 ? 1 : shape.GetDim(shape.GetDimNum() - 1)) {
    for (std::size_t axis = 0; axis + 1 < shape.GetDimNum(); ++axis) count *= shape.GetDim(axis);
  }

  Index count = 1;
  Index cols;
};

inline WorkBytes work_bytes(std::string_view name, const Rows& rows) {
  return work_bytes(name, rows.count, rows.cols);
}

inline bool give_sizes(std::string_view name, const Rows& rows, std::uint32_t& most,
                       std::uint32_t& least) {
  const WorkBytes bytes = work_bytes(name, rows);
  most = bytes.most;
  least = bytes.least;
  return true;
}

template <class Tiling>
Tiling softmax_tiling(const Rows& rows) {
  const auto m = static_cast<std::int32_t>(rows.count);
  const auto k = static_cast<std::int32_t>(rows.cols);
  return {m, k, m * k, m, 8, 8 * m, m, k, m * k, m, 8, 8 * m, 1};
}

template <class Tiling>
Tiling norm_tiling(const Rows& rows, const ge::Shape& shape, const Rows& unpadded) {
  const Index batch = shape.GetDimNum() > 2 ? shape.GetDim(0) : 1;
  return {static_cast<std::int32_t>(batch), static_cast<std::int32_t>(rows.count / batch),
          static_cast<std::int32_t>(rows.cols), static_cast<std::int32_t>(unpadded.cols)};
}

}  // namespace tiksim::ascendc

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter): Ascend C's signatures
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define TIKSIM_USING(Name, FIELDS) using AscendC::tiling::Name;
TIKSIM_TILINGS(TIKSIM_USING)
#undef TIKSIM_USING

namespace AscendC {

namespace sim = tiksim::ascendc;

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

enum class ReducePattern : uint32_t { AR, RA, R };
enum class TopKMode : uint8_t { TOPK_NORMAL, TOPK_NSMALL };
enum class SortType : uint8_t { RADIX_SORT, MERGE_SORT };

struct SortConfig {
  SortType type = SortType::RADIX_SORT;
  bool isDescend = false;
  bool hasSrcIndex = false;
  bool hasDstIndex = false;
};

// Element by element

#define TIKSIM_SIZES_OF(Function, name, ...)                                                   \
  inline void Function(const ge::Shape& shape, __VA_ARGS__, uint32_t& most, uint32_t& least) { \
    sim::give_sizes(name, {1, shape.GetShapeSize()}, most, least);                             \
  }
#define TIKSIM_SIZES(Name)                                                             \
  TIKSIM_SIZES_OF(Get##Name##MaxMinTmpSize, #Name, uint32_t, bool)                     \
  inline void Get##Name##TmpBufferFactorSize(uint32_t element_bytes, uint32_t& copies, \
                                             uint32_t& extra) {                        \
    copies = sim::work_bytes(#Name, 1, 4096).most / 4096 / element_bytes;              \
    extra = sim::work_bytes(#Name, 1, 1).most;                                         \
  }
TIKSIM_MATH(TIKSIM_SIZES)
TIKSIM_MATH_OF_TWO(TIKSIM_SIZES)
TIKSIM_SIZES(Exp)
TIKSIM_SIZES_OF(GetAxpyMaxMinTmpSize, "Exp", uint32_t, bool)
TIKSIM_SIZES_OF(GetClampMaxMinTmpSize, "Exp", uint32_t, bool)
TIKSIM_SIZES_OF(GetSiluTmpSize, "Silu", uint32_t, bool)
TIKSIM_SIZES_OF(GetSwishTmpSize, "Swish", uint32_t, bool)
TIKSIM_SIZES_OF(GetGeluMaxMinTmpSize, "Gelu", uint32_t)
TIKSIM_SIZES_OF(GetAscendQuantMaxMinTmpSize, "AscendQuant", uint32_t)
TIKSIM_SIZES_OF(GetDropOutMaxMinTmpSize, "DropOut by bits", uint32_t, bool)
#undef TIKSIM_SIZES
#undef TIKSIM_SIZES_OF

inline void GetSwiGLUMaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t& most,
                                   uint32_t& least, bool) {
  sim::give_sizes("SwiGLU", {1, shape.GetShapeSize()}, most, least);
}
inline void GetPowerMaxMinTmpSize(const ge::Shape& base, const ge::Shape& exponent, bool, uint32_t,
                                  bool, uint32_t& most, uint32_t& least) {
  sim::give_sizes("Power", {1, std::max(base.GetShapeSize(), exponent.GetShapeSize())}, most,
                  least);
}
inline void GetSelectMaxMinTmpSize(const ge::Shape&, const ge::Shape&, uint32_t,
                                   const ge::Shape& mask, uint32_t, bool, uint32_t& most,
                                   uint32_t& least) {
  sim::give_sizes("Select", mask, most, least);
}
inline constexpr auto GetSelectWithBytesMaskMaxMinTmpSize = GetSelectMaxMinTmpSize;
inline void GetArangeMaxMinTmpSize(uint32_t& most, uint32_t& least) { most = least = 0; }
inline constexpr auto GetArithProgressionMaxMinTmpSize = GetArangeMaxMinTmpSize;

// Along rows

#define TIKSIM_SIZE_PAIR(Name, name, rows)                                 \
  template <class... Rest>                                                 \
  uint32_t Get##Name##MaxTmpSize(const ge::Shape& shape, const Rest&...) { \
    return sim::work_bytes(name, rows).most;                               \
  }                                                                        \
  template <class... Rest>                                                 \
  uint32_t Get##Name##MinTmpSize(const ge::Shape& shape, const Rest&...) { \
    return sim::work_bytes(name, rows).least;                              \
  }
TIKSIM_SIZE_PAIR(Gelu, "Gelu", sim::Rows(1, shape.GetShapeSize()))
TIKSIM_SIZE_PAIR(DropOut, "DropOut by bits", shape)
TIKSIM_SIZE_PAIR(SoftMax, "SoftMax", shape)
TIKSIM_SIZE_PAIR(LogSoftMax, "LogSoftMax", shape)
TIKSIM_SIZE_PAIR(SoftMaxFlashV2, "SoftmaxFlashV2", shape)
TIKSIM_SIZE_PAIR(SoftMaxGrad, "SoftmaxGrad", shape)
#undef TIKSIM_SIZE_PAIR

template <class Tiling>
void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t, uint32_t, Tiling& result) {
  result = sim::softmax_tiling<SoftMaxTiling>(shape);
}
template <class Tiling>
void SoftMaxGradTilingFunc(const ge::Shape& shape, uint32_t, uint32_t, Tiling& result,
                           bool = false) {
  result = sim::softmax_tiling<SoftMaxTiling>(shape);
}
template <class Tiling>
void SoftMaxFlashV2TilingFunc(const ge::Shape& shape, uint32_t, uint32_t, uint32_t, Tiling& result,
                              bool, bool = false, bool = false) {
  result = sim::softmax_tiling<SoftMaxTiling>(shape);
}
template <class Tiling>
void LogSoftMaxTilingFunc(const ge::Shape& shape, uint32_t, uint32_t, Tiling& result) {
  result = sim::softmax_tiling<LogSoftMaxTiling>(shape);
}

#define TIKSIM_ROW_SIZES(Function, name, ...)                                                  \
  inline bool Function(const ge::Shape& shape, __VA_ARGS__, uint32_t& most, uint32_t& least) { \
    return sim::give_sizes(name, shape, most, least);                                          \
  }
TIKSIM_ROW_SIZES(GetLayerNormMaxMinTmpSize, "LayerNorm", uint32_t, bool)
TIKSIM_ROW_SIZES(GetLayerNormMaxMinTmpSize, "LayerNorm", uint32_t, bool, bool, bool)
TIKSIM_ROW_SIZES(GetDeepNormMaxMinTmpSize, "LayerNorm", uint32_t, bool, bool)
TIKSIM_ROW_SIZES(GetNormalizeMaxMinTmpSize, "Normalize", uint32_t, uint32_t, bool, bool, bool)
TIKSIM_ROW_SIZES(GetCumSumMaxMinTmpSize, "CumSum", uint32_t, bool, bool)
TIKSIM_ROW_SIZES(GetAscendDequantMaxMinTmpSize, "AscendDequant", uint32_t)
#undef TIKSIM_ROW_SIZES

inline bool GetRmsNormMaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t& most,
                                    uint32_t& least, bool = false) {
  return sim::give_sizes("RmsNorm", shape, most, least);
}
template <class Tiling>
bool GetRmsNormTilingInfo(const ge::Shape& shape, const ge::Shape& unpadded, uint32_t, uint32_t,
                          Tiling& result, bool = false) {
  result = sim::norm_tiling<RmsNormTiling>(shape, shape, unpadded);
  return true;
}
template <class Tiling>
bool GetDeepNormTilingInfo(const ge::Shape& shape, const ge::Shape& unpadded, uint32_t, uint32_t,
                           bool, bool, Tiling& result) {
  result = sim::norm_tiling<DeepNormTiling>(shape, shape, unpadded);
  return true;
}
/// A fourth axis gives the length of a row without its padding.
template <class Tiling>
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, Tiling& result) {
  const sim::Rows rows = shape.GetDimNum() == 4
                             ? sim::Rows(shape.GetDim(0) * shape.GetDim(1), shape.GetDim(2))
                             : shape;
  result = sim::norm_tiling<LayerNormTiling>(rows, shape, shape);
}
template <class Tiling>
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, bool,
                              Tiling& result) {
  result = LayerNormSeparateTiling{static_cast<int32_t>(shape.GetDim(0)),
                                   static_cast<int32_t>(shape.GetDim(1))};
}

inline void GetSumMaxMinTmpSize(uint32_t cols, uint32_t, bool, uint32_t& most, uint32_t& least) {
  sim::give_sizes("Sum of rows", {1, cols}, most, least);
}
inline void GetMeanMaxMinTmpSize(uint32_t cols, uint32_t, uint32_t, bool, uint32_t& most,
                                 uint32_t& least) {
  sim::give_sizes("Sum of rows", {1, cols}, most, least);
}
inline void GetReduceSumMaxMinTmpSize(const ge::Shape& shape, ge::DataType, ReducePattern pattern,
                                      bool, bool, uint32_t& most, uint32_t& least) {
  sim::give_sizes(pattern != ReducePattern::RA ? "Sum of rows" : "Sum of columns", shape, most,
                  least);
}
inline constexpr auto GetReduceMeanMaxMinTmpSize = GetReduceSumMaxMinTmpSize;
inline constexpr auto GetReduceMaxMaxMinTmpSize = GetReduceSumMaxMinTmpSize;
inline constexpr auto GetReduceMinMaxMinTmpSize = GetReduceSumMaxMinTmpSize;

inline void GetAscendAntiQuantMaxMinTmpSize(const ge::Shape& shape, const ge::Shape&,
                                            bool transposed, ge::DataType, ge::DataType,
                                            uint32_t& most, uint32_t& least) {
  sim::give_sizes(transposed ? "transposed AscendAntiQuant" : "AscendAntiQuant", shape, most,
                  least);
}

// Shapes and sorts

inline void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC&,
                                      const ge::Shape& src, const ge::Shape& dst, uint32_t, bool,
                                      uint32_t& most, uint32_t& least) {
  sim::give_sizes(sim::Rows(src).cols == 1 ? "copy of a column" : "copy of rows", dst, most, least);
}
inline void GetPadMaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t& most, uint32_t& least) {
  most = least = 4 * tiksim::round_up(sim::Rows(shape).cols, 16);
}
inline void GetUnPadMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape& shape,
                                  uint32_t, uint32_t& most, uint32_t& least) {
  sim::give_sizes("copy of rows", {shape.GetDim(0), shape.GetDim(1) - 1}, most, least);
}
template <class Tiling>
void PadTilingFunc(const ge::Shape& shape, const ge::Shape& unpadded, uint32_t, uint32_t,
                   Tiling& result) {
  result = PadTiling{static_cast<int32_t>(shape.GetDim(0)), static_cast<int32_t>(shape.GetDim(1)),
                     static_cast<int32_t>(unpadded.GetDim(1))};
}
template <class Tiling>
void UnPadTilingFunc(const ge::Shape& shape, uint32_t, uint32_t, Tiling& result) {
  result =
      UnPadTiling{static_cast<int32_t>(shape.GetDim(0)), static_cast<int32_t>(shape.GetDim(1))};
}

inline uint32_t GetConcatTmpSize(const platform_ascendc::PlatformAscendC&, uint32_t, uint32_t) {
  return 0;
}
inline uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC&, uint32_t count, uint32_t) {
  return count * tiksim::kSortPairBytes;
}
inline void GetSortMaxMinTmpSize(const ge::Shape& shape, ge::DataType, ge::DataType, bool,
                                 const SortConfig&, uint32_t& most, uint32_t& least) {
  most = least = shape.GetShapeSize() * tiksim::kSortPairBytes;
}
inline bool GetTopKMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, int32_t pitch, int32_t,
                                 bool, bool, TopKMode, bool, uint32_t, uint32_t& most,
                                 uint32_t& least) {
  most = least = sim::top_k_bytes(pitch);
  return true;
}
template <class Tiling>
bool TopKTilingFunc(const platform_ascendc::PlatformAscendC&, int32_t pitch, int32_t rows, int32_t,
                    uint32_t element_bytes, bool, TopKMode, bool, Tiling& result) {
  result = TopkTiling{static_cast<int32_t>(sim::top_k_bytes(pitch) / element_bytes), pitch * rows};
  return true;
}

}  // namespace AscendC
// NOLINTEND(bugprone-macro-parentheses)
// NOLINTEND(readability-identifier-naming, readability-named-parameter)
