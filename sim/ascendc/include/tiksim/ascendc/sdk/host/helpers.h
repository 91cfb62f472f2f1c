// The small helpers that the vendor's operator projects share.
#pragma once

#include "../log/log.h"
#include "contexts.h"

// NOLINTBEGIN(readability-identifier-naming): the names are the vendor's
namespace Ops::Base {

template <class T>
constexpr T FloorDiv(T value, std::type_identity_t<T> divisor) {
  return divisor == 0 ? value : value / divisor;
}
template <class T>
constexpr T CeilDiv(T value, std::type_identity_t<T> divisor) {
  return divisor == 0 ? value : value / divisor + (value % divisor > 0 ? 1 : 0);
}
template <class T>
constexpr T FloorAlign(T value, std::type_identity_t<T> unit) {
  return FloorDiv(value, unit) * unit;
}
template <class T>
constexpr T CeilAlign(T value, std::type_identity_t<T> unit) {
  return CeilDiv(value, unit) * unit;
}

constexpr uint32_t GetUbBlockSize(const void* /*context*/) { return 32; }
constexpr uint32_t GetCacheLineSize(const void* /*context*/) { return 512; }
constexpr bool IsRegbaseSocVersion(const void* /*context*/) { return false; }
inline uint32_t GetAivCoreNum(const void* /*context*/) {
  return platform_ascendc::PlatformAscendC(nullptr).GetCoreNumAiv();
}
inline uint32_t GetAicCoreNum(const void* /*context*/) {
  return platform_ascendc::PlatformAscendC(nullptr).GetCoreNumAic();
}
inline uint32_t GetUbSize(const void* /*context*/) {
  uint64_t bytes = 0;
  platform_ascendc::PlatformAscendC(nullptr).GetCoreMemSize(platform_ascendc::CoreMemType::UB,
                                                            bytes);
  return bytes;
}

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
  static const gert::Shape kOne{1};
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the signature is the vendor's
  return shape.IsScalar() ? kOne : shape;
}
inline bool IsUnknownRank(const gert::Shape& shape) {
  return shape == gert::Shape{ge::UNKNOWN_DIM_NUM};
}
inline bool IsUnknownShape(const gert::Shape& shape) {
  return std::ranges::count(shape.extents(), ge::UNKNOWN_DIM) > 0;
}
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline void SetUnknownShape(int64_t rank, gert::Shape& shape) {
  for (shape = {}; rank > 0; --rank) shape.AppendDim(ge::UNKNOWN_DIM);
}

inline std::string ToString(ge::DataType type) {
  return ge::TypeUtils::DataTypeToSerialString(type);
}
inline std::string ToString(ge::Format format) {
  return ge::TypeUtils::FormatToSerialString(format);
}
inline std::string ToString(const gert::Shape& shape) {
  std::string text;
  for (const int64_t extent : shape.extents())
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return '[' + text + ']';
}

/// As in numpy. `result` may be one of the two.
inline bool BroadcastShape(const gert::Shape* a, const gert::Shape* b, gert::Shape* result) {
  const bool a_is_longer = a->GetDimNum() >= b->GetDimNum();
  gert::Shape longer = a_is_longer ? *a : *b;
  const gert::Shape& shorter = a_is_longer ? *b : *a;
  for (size_t axis = 0; axis < shorter.GetDimNum(); ++axis) {
    int64_t& extent = longer[axis + longer.GetDimNum() - shorter.GetDimNum()];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != extent) return false;
  }
  *result = longer;
  return true;
}

inline bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
  gert::Shape all;
  const bool fits = std::ranges::all_of(
      shapes, [&](const gert::Shape* shape) { return BroadcastShape(&all, shape, &all); });
  if (fits) *result = all;
  return fits;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs = 2) {
  gert::Shape shape;
  for (size_t i = 0; i < inputs; ++i) {
    if (!BroadcastShape(&shape, context->GetInputShape(i), &shape)) return ge::GRAPH_FAILED;
  }
  for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i)
    *context->GetOutputShape(i) = shape;
  return ge::GRAPH_SUCCESS;
}
inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
  return InferShape4Broadcast(context, 1);
}

}  // namespace Ops::Base
// NOLINTEND(readability-identifier-naming)
