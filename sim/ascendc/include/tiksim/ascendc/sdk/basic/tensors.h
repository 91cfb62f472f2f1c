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

/// Template libraries fill this in by hand, to place a tensor.
struct TBuffAddr {
  uint32_t dataLen = 0;  ///< In bytes.
  uint32_t bufferAddr = 0;
  uint8_t* bufferHandle = nullptr;
  uint8_t logicPos = 0;
};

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
      : address_{static_cast<uint32_t>(bytes), static_cast<uint32_t>(operand.base + operand.offset),
                 nullptr, static_cast<uint8_t>(position)},
        operand_(operand) {}

  void SetAddr(const TBuffAddr& address) {
    *this = LocalTensor();
    address_ = address;
  }
  void InitBuffer(uint32_t address, uint32_t count) {
    SetAddr({static_cast<uint32_t>(sim::bytes_of<T>(count)), address, nullptr, address_.logicPos});
  }

  LocalTensor operator[](uint32_t offset) const {
    LocalTensor view = *this;
    // Addresses on chip are 32 bits wide, so a negative offset goes back.
    const tiksim::Index bytes = sim::bytes_of<T>(static_cast<int32_t>(offset));
    view.operand_.offset += bytes;
    view.address_.bufferAddr += bytes;
    view.address_.dataLen -= bytes;
    return view;
  }
  template <class U>
  LocalTensor<U> ReinterpretCast() const {
    tiksim::Operand cast = *this;
    cast.dtype = sim::dtype_for<U>();
    return {static_cast<TPosition>(address_.logicPos), cast, address_.dataLen};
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

  uint64_t GetPhyAddr(uint32_t offset = 0) const { return (*this)[offset].address_.bufferAddr; }
  int32_t GetPosition() const { return address_.logicPos; }
  uint32_t GetSize() const { return sim::elements_in<T>(address_.dataLen); }
  void SetSize(uint32_t count) { address_.dataLen = sim::bytes_of<T>(count); }
  uint32_t GetLength() const { return address_.dataLen; }
  void SetBufferLen(uint32_t bytes) { address_.dataLen = bytes; }
  ShapeInfo GetShapeInfo() const { return shape_; }
  void SetShapeInfo(const ShapeInfo& shape) { shape_ = shape; }

  void SetUserTag(TTagType tag) { tag_ = tag; }
  TTagType GetUserTag() const { return tag_; }

  operator const tiksim::Operand&() const {
    if (operand_.tensor == nullptr && address_.logicPos != 0) {
      operand_ = sim::operand_at(sim::buffer_at(static_cast<TPosition>(address_.logicPos)),
                                 address_.bufferAddr, sim::dtype_for<T>(),
                                 sim::Line::here()("LocalTensor"));
    }
    return operand_;
  }
  operator sim::Address() const { return {static_cast<const tiksim::Operand&>(*this)}; }

  TBuffAddr address_;

 private:
  mutable tiksim::Operand operand_{
      .dtype = sim::dtype_for<T>()};  // Found at its first use, if placed by hand.
  TTagType tag_ = 0;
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

template <class T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t* extents) { extents_ = extents; }
  uint64_t GetDim() const { return rank_; }
  uint64_t GetIndex() const { return index_; }
  uint64_t GetShape(uint32_t axis) const { return extents_[axis]; }
  T* GetDataPtr() const { return data_; }
  GlobalTensor<T> GetDataObj() const {
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < rank_; ++axis) count *= extents_[axis];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_, count);
    return tensor;
  }

 private:
  friend class ListTensorDesc;

  uint64_t* extents_ = nullptr;
  uint32_t rank_ = 0;
  uint32_t index_ = 0;
  T* data_ = nullptr;
};

/// A list of tensors in GM, in 64-bit words: the byte at which the pointers start; for each tensor
/// its rank with its index above it, and its extents; then the pointers.
class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  ListTensorDesc(void* list, uint32_t /*bytes*/ = 0, uint32_t /*tensors*/ = 0) { Init(list); }

  void Init(void* list, uint32_t /*bytes*/ = 0, uint32_t /*tensors*/ = 0) {
    words_.SetGlobalBuffer(static_cast<uint64_t*>(list));
  }

  uint32_t GetSize(TIKSIM_HERE) const {
    uint32_t count = 0;
    for (uint64_t word = 1; word < first_pointer(at); word = after(word, at)) ++count;
    return count;
  }
  template <class T>
  T* GetDataPtr(uint32_t index, TIKSIM_HERE) const {
    return std::bit_cast<T*>(words_.GetValue(first_pointer(at) + index, at));
  }
  template <class T>
  void GetDesc(TensorDesc<T>& desc, uint32_t index, TIKSIM_HERE) const {
    uint64_t word = 1;
    for (uint32_t i = 0; i < index; ++i) word = after(word, at);
    desc.rank_ = static_cast<uint32_t>(words_.GetValue(word, at));
    desc.index_ = index;
    desc.data_ = GetDataPtr<T>(index, at);
    for (uint32_t axis = 0; axis < desc.rank_; ++axis)
      desc.extents_[axis] = words_.GetValue(word + 1 + axis, at);
  }

 private:
  uint64_t first_pointer(sim::Line at) const { return words_.GetValue(0, at) / sizeof(uint64_t); }
  uint64_t after(uint64_t word, sim::Line at) const {
    return word + 1 + static_cast<uint32_t>(words_.GetValue(word, at));
  }

  GlobalTensor<uint64_t> words_;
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
