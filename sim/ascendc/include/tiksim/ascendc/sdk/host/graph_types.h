// Element types, formats and shapes, as an operator's host code knows them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "type_numbers.h"

// NOLINTBEGIN(readability-identifier-naming): the names are the vendor's
namespace ge {

using char_t = char;
using graphStatus = uint32_t;
using Status = uint32_t;

inline constexpr graphStatus GRAPH_SUCCESS = 0;
inline constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
inline constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
inline constexpr graphStatus GRAPH_NOT_CHANGED = 1343242304;
inline constexpr Status SUCCESS = GRAPH_SUCCESS;
inline constexpr Status FAILED = GRAPH_FAILED;
inline constexpr int64_t UNKNOWN_DIM = -1;
inline constexpr int64_t UNKNOWN_DIM_NUM = -2;
/// The size of a type of less than a byte is its bits plus this.
inline constexpr int kDataTypeSizeBitOffset = 1000;

enum DataType {
#define TIKSIM_ENUMERATOR(name, number, ...) DT_##name = (number),
  TIKSIM_DATA_TYPES(TIKSIM_ENUMERATOR)
#undef TIKSIM_ENUMERATOR
};

enum Format {
#define TIKSIM_ENUMERATOR(name, number) FORMAT_##name = (number),
  TIKSIM_FORMATS(TIKSIM_ENUMERATOR)
#undef TIKSIM_ENUMERATOR
};

/// -1 for a type with no size.
inline int GetSizeByDataType(DataType type) {
#define TIKSIM_ROW(name, number, bits, ...) std::pair{DT_##name, bits},
  for (const auto& [listed, bits] : {TIKSIM_DATA_TYPES(TIKSIM_ROW)}) {
    if (listed == type && bits > 0) return bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
  }
#undef TIKSIM_ROW
  return -1;
}

inline int64_t GetSizeInBytes(int64_t count, DataType type) {
  const int size = GetSizeByDataType(type);
  return size < kDataTypeSizeBitOffset ? count * size
                                       : (count * (size - kDataTypeSizeBitOffset) + 7) / 8;
}

inline int32_t GetPrimaryFormat(int32_t format) { return format % 256; }

class AscendString {
 public:
  AscendString(const char* text = "") : text_(text) {}
  const char* GetString() const { return text_.c_str(); }

 private:
  std::string text_;
};

struct TypeUtils {
  static bool GetDataTypeLength(DataType type, uint32_t& bytes) {
    if (GetSizeByDataType(type) > 0) bytes = GetSizeByDataType(type);
    return GetSizeByDataType(type) > 0;
  }
  static std::string DataTypeToSerialString(DataType type) {
#define TIKSIM_CASE(name, ...) \
  if (type == DT_##name) return "DT_" #name;
    TIKSIM_DATA_TYPES(TIKSIM_CASE)
#undef TIKSIM_CASE
    return "UNDEFINED";
  }
  static std::string FormatToSerialString(Format format) {
#define TIKSIM_CASE(name, ...) \
  if (format == FORMAT_##name) return #name;
    TIKSIM_FORMATS(TIKSIM_CASE)
#undef TIKSIM_CASE
    return "RESERVED";
  }
  static AscendString DataTypeToAscendString(DataType type) {
    return DataTypeToSerialString(type).c_str();
  }
  static AscendString FormatToAscendString(Format format) {
    return FormatToSerialString(format).c_str();
  }
};

class Shape {
 public:
  Shape() = default;
  explicit Shape(std::vector<int64_t> extents) : extents_(std::move(extents)) {}

  size_t GetDimNum() const { return extents_.size(); }
  int64_t GetDim(size_t axis) const { return axis < extents_.size() ? extents_[axis] : 0; }
  std::vector<int64_t> GetDims() const { return extents_; }
  int64_t GetShapeSize() const {
    int64_t size = 1;
    for (const int64_t extent : extents_) size *= extent;
    return size;
  }

 private:
  std::vector<int64_t> extents_;
};

}  // namespace ge

namespace gert {

class Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  Shape() = default;
  Shape(const std::initializer_list<int64_t>& extents) {
    for (const int64_t extent : extents) AppendDim(extent);
  }

  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = std::min(rank, kMaxDimNum); }
  int64_t GetDim(size_t axis) const {
    return axis < kMaxDimNum ? extents_[axis] : kInvalidDimValue;
  }
  void SetDim(size_t axis, int64_t extent) {
    if (axis >= kMaxDimNum) return;
    extents_[axis] = extent;
    rank_ = std::max(rank_, axis + 1);
  }
  Shape& AppendDim(int64_t extent) {
    SetDim(rank_, extent);
    return *this;
  }
  const int64_t& operator[](size_t axis) const { return extents_[axis]; }
  int64_t& operator[](size_t axis) { return extents_[axis]; }
  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }
  int64_t GetShapeSize() const { return ge::Shape(extents()).GetShapeSize(); }
  bool operator==(const Shape& other) const { return extents() == other.extents(); }

  std::vector<int64_t> extents() const { return {extents_, extents_ + rank_}; }

 private:
  size_t rank_ = 0;
  int64_t extents_[kMaxDimNum] = {};
};

/// Tensors are stored as they are given, so the two shapes start out equal.
struct StorageShape {
  const Shape& GetOriginShape() const { return origin; }
  const Shape& GetStorageShape() const { return storage; }
  const Shape& GetShape() const { return origin; }
  Shape& MutableOriginShape() { return origin; }
  Shape& MutableStorageShape() { return storage; }
  bool operator==(const StorageShape&) const = default;

  Shape origin;
  Shape storage;
};

struct StorageFormat {
  ge::Format GetOriginFormat() const {
    return format == ge::FORMAT_FRACTAL_NZ ? ge::FORMAT_ND : format;
  }
  ge::Format GetStorageFormat() const { return format; }

  ge::Format format = ge::FORMAT_ND;
};

struct CompileTimeTensorDesc : StorageFormat {
  ge::DataType GetDataType() const { return type; }
  const StorageFormat& GetFormat() const { return *this; }

  ge::DataType type = ge::DT_UNDEFINED;
};

struct Tensor : CompileTimeTensorDesc {
  const StorageShape& GetShape() const { return shape; }
  const Shape& GetOriginShape() const { return shape.origin; }
  const Shape& GetStorageShape() const { return shape.storage; }
  int64_t GetShapeSize() const { return shape.storage.GetShapeSize(); }
  size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), type); }
  const void* GetAddr() const { return data; }
  template <class T>
  const T* GetData() const {
    return static_cast<const T*>(data);
  }

  StorageShape shape;
  const void* data = nullptr;  ///< Only of an input whose values the operator says that it needs.
};

}  // namespace gert
// NOLINTEND(readability-identifier-naming)
