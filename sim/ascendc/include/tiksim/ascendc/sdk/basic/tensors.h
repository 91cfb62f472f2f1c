// LocalTensor and GlobalTensor. Both are only addresses: as on the chip, nothing holds an access to
// the length that a tensor was given.
#pragma once

#include <algorithm>

#include "types.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace AscendC {

enum class CacheMode : uint8_t {
  CACHE_MODE_DISABLE,
  CACHE_MODE_NORMAL,
  CACHE_MODE_LAST,
  CACHE_MODE_PERSISTENT = 4
};
enum class CacheRwMode : uint8_t { READ = 1, WRITE, RW };

using TTagType = int32_t;

struct ShapeInfo {
  ShapeInfo() = default;
  ShapeInfo(uint8_t rank, const uint32_t* extents, uint8_t original_rank, const uint32_t* original,
            DataFormat format)
      : shapeDim(rank), originalShapeDim(original_rank), dataFormat(format) {
    std::copy_n(extents, std::min<int>(rank, K_MAX_DIM), shape);
    std::copy_n(original, std::min<int>(original_rank, K_MAX_DIM), originalShape);
  }
  ShapeInfo(uint8_t rank, const uint32_t* extents, DataFormat format = DataFormat::ND)
      : ShapeInfo(rank, extents, rank, extents, format) {}

  uint8_t shapeDim = 0;
  uint8_t originalShapeDim = 0;
  uint32_t shape[K_MAX_DIM] = {};
  uint32_t originalShape[K_MAX_DIM] = {};
  DataFormat dataFormat = DataFormat::ND;
};

inline uint64_t GetShapeSize(const ShapeInfo& info) {
  uint64_t size = 1;
  for (int axis = 0; axis < info.shapeDim; ++axis) size *= info.shape[axis];
  return size;
}

template <class T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() = default;
  LocalTensor(TPosition position, uint32_t address, uint32_t count, TIKSIM_HERE)
      : LocalTensor(position,
                    sim::place(sim::buffer_at(position), address, sim::bytes_of<T>(count),
                               sim::dtype_for<T>(), at("LocalTensor")),
                    sim::bytes_of<T>(count)) {}
  LocalTensor(TPosition position, const tiksim::Operand& operand, tiksim::Index bytes)
      : operand_(operand), position_(position), bytes_(static_cast<uint32_t>(bytes)) {}

  LocalTensor operator[](uint32_t offset) const {
    LocalTensor view = *this;
    // Addresses on chip are 32 bits wide, so a negative offset goes back.
    const tiksim::Index bytes = sim::bytes_of<T>(static_cast<int32_t>(offset));
    view.operand_.offset += bytes;
    view.bytes_ -= bytes;
    return view;
  }
  template <class U>
  LocalTensor<U> ReinterpretCast() const {
    tiksim::Operand cast = operand_;
    cast.dtype = sim::dtype_for<U>();
    return {position_, cast, bytes_};
  }
  template <class U>
  void SetAddrWithOffset(const LocalTensor<U>& source, uint32_t offset) {
    *this = source[offset].template ReinterpretCast<T>();
  }

  T GetValue(uint32_t index, TIKSIM_HERE) const {
    T value{};
    sim::read_element((*this)[index], &value, sizeof(T), at("GetValue"));
    return value;
  }
  template <class U = T>
  void SetValue(uint32_t index, U value, TIKSIM_HERE) const {
    const auto element = static_cast<T>(value);
    sim::write_element((*this)[index], &element, sizeof(T), at("SetValue"));
  }
  T& operator()(uint32_t index, TIKSIM_HERE) const {
    return *static_cast<T*>(sim::reference_to((*this)[index], at("operator()")));
  }

  /// `a = b + c` and its kin, over the whole of `a`.
  template <class Expression>
    requires requires(const Expression& expression, const LocalTensor& dst) {
      expression.store_in(dst);
    }
  void operator=(
      const Expression& expression) const {  // NOLINT(misc-unconventional-assign-operator)
    expression.store_in(*this);
  }

  uint64_t GetPhyAddr(uint32_t offset = 0) const { return (*this)[offset].operand_.address(); }
  int32_t GetPosition() const { return static_cast<int32_t>(position_); }
  uint32_t GetSize() const { return sim::elements_in<T>(bytes_); }
  void SetSize(uint32_t count) { bytes_ = sim::bytes_of<T>(count); }
  uint32_t GetLength() const { return bytes_; }
  void SetBufferLen(uint32_t bytes) { bytes_ = bytes; }
  ShapeInfo GetShapeInfo() const { return shape_; }
  void SetShapeInfo(const ShapeInfo& shape) { shape_ = shape; }

  operator const tiksim::Operand&() const { return operand_; }
  operator sim::Address() const { return {operand_}; }

 private:
  tiksim::Operand operand_{.dtype = sim::dtype_for<T>()};
  TPosition position_ = TPosition::VECCALC;
  uint32_t bytes_ = 0;
  ShapeInfo shape_;
};

template <class T>
class GlobalTensor {
 public:
  using PrimType = T;

  void SetGlobalBuffer(T* start, uint64_t count = 0) {
    start_ = start;
    count_ = count;
  }
  GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor view = *this;
    view.start_ = GetPhyAddr(offset);
    view.count_ -= offset;
    return view;
  }
  template <class U>
  GlobalTensor<U> ReinterpretCast() const {
    GlobalTensor<U> cast;
    cast.SetGlobalBuffer(reinterpret_cast<U*>(start_),
                         sim::elements_in<U>(sim::bytes_of<T>(count_)));
    return cast;
  }

  T GetValue(uint64_t index, TIKSIM_HERE) const {
    std::remove_cv_t<T> value{};
    sim::read_element((*this)[index], &value, sizeof(T), at("GetValue"));
    return value;
  }
  void SetValue(uint64_t index, T value, TIKSIM_HERE) const {
    sim::write_element((*this)[index], &value, sizeof(T), at("SetValue"));
  }
  T& operator()(uint64_t index, TIKSIM_HERE) const {
    return *static_cast<T*>(sim::reference_to((*this)[index], at("operator()")));
  }

  T* GetPhyAddr(uint64_t offset = 0) const {
    return start_ + static_cast<int64_t>(offset) / (std::is_same_v<T, int4b_t> ? 2 : 1);
  }
  uint64_t GetSize() const { return count_; }
  ShapeInfo GetShapeInfo() const { return shape_; }
  void SetShapeInfo(const ShapeInfo& shape) { shape_ = shape; }
  template <CacheRwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode mode) {
    bypasses_l2_ = mode == CacheMode::CACHE_MODE_DISABLE;
  }

  operator sim::Address() const {
    return {{.dtype = sim::dtype_for<T>(), .l2_bypass = bypasses_l2_},
            const_cast<const std::remove_cv_t<T>*>(start_),
            true};
  }

 private:
  T* start_ = nullptr;
  uint64_t count_ = 0;
  bool bypasses_l2_ = false;
  ShapeInfo shape_;
};

/// Places tensors end to end from address 0, without rounding their sizes.
template <Hardware kHardware = Hardware::UB>
class LocalMemAllocator {
 public:
  template <TPosition kPosition, class T>
  LocalTensor<T> Alloc(uint32_t count, TIKSIM_HERE) {
    const LocalTensor<T> tensor(kPosition, next_, count, at);
    next_ += tensor.GetLength();
    return tensor;
  }
  template <TPosition kPosition, class T, uint32_t kCount>
  LocalTensor<T> Alloc(TIKSIM_HERE) {
    return Alloc<kPosition, T>(kCount, at);
  }
  template <class T>
  LocalTensor<T> Alloc(uint32_t count, TIKSIM_HERE) {
    return Alloc<usual_position(), T>(count, at);
  }
  template <class T, uint32_t kCount>
  LocalTensor<T> Alloc(TIKSIM_HERE) {
    return Alloc<T>(kCount, at);
  }

  uint32_t GetCurAddr() const { return next_; }

 private:
  static constexpr TPosition usual_position() {
    using enum TPosition;
    return std::array{GM, VECCALC, A1, A2, B2, CO1, C2, C2PIPE2GM}[static_cast<size_t>(kHardware)];
  }

  uint32_t next_ = 0;
};

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
