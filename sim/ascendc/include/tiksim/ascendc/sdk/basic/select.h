// Comparisons and Select.
#pragma once

#include "vector.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

constexpr tiksim::Compare compare_of(CMPMODE mode) {
  using enum tiksim::Compare;
  return std::array{lt, gt, eq, le, ge, ne}[static_cast<size_t>(mode)];
}

/// As on the chip, a comparison into a tensor ignores its mask.
template <class T, class U, bool = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE mode, sim::Lanes /*mask*/, tiksim::Index repeat,
             const BinaryRepeatParams& strides, TIKSIM_HERE) {
  sim::compare(compare_of(mode), dst, src0, src1, strides.with({}, repeat), at("Compare"));
}

template <class T, class U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE mode, uint32_t count, TIKSIM_HERE) {
  sim::compare(compare_of(mode), dst, src0, src1,
               BinaryRepeatParams().with(tiksim::Mask::total(count), 1), at("Compare"));
}

template <class T, bool kSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, sim::Lanes mask,
             const BinaryRepeatParams& strides, TIKSIM_HERE) {
  sim::compare(compare_of(mode), src0, src1, strides.with(mask(kSetMask), 1), at("Compare"));
}

#define TIKSIM_COMPARE_WITH_SCALAR(Name)                                                           \
  template <class T, class U, bool = true>                                                         \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, sim::Scalar<T> scalar,           \
            CMPMODE mode, sim::Lanes /*mask*/, tiksim::Index repeat,                               \
            const UnaryRepeatParams& strides, TIKSIM_HERE) {                                       \
    sim::compare(compare_of(mode), dst, src, sim::immediate(scalar), strides.with({}, repeat),     \
                 at(#Name));                                                                       \
  }                                                                                                \
  template <class T, class U>                                                                      \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, sim::Scalar<T> scalar,           \
            CMPMODE mode, uint32_t count, TIKSIM_HERE) {                                           \
    sim::compare(compare_of(mode), dst, src, sim::immediate(scalar), {tiksim::Mask::total(count)}, \
                 at(#Name));                                                                       \
  }
TIKSIM_COMPARE_WITH_SCALAR(Compares)
TIKSIM_COMPARE_WITH_SCALAR(CompareScalar)
#undef TIKSIM_COMPARE_WITH_SCALAR

template <class T>
void GetCmpMask(const LocalTensor<T>& dst, TIKSIM_HERE) {
  sim::get_compare_mask(dst, at("GetCmpMask"));
}

template <class T>
void SetCmpMask(const LocalTensor<T>& src, TIKSIM_HERE) {
  sim::set_compare_mask(src, at("SetCmpMask"));
}

template <class T, class U, bool kSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selector, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, sim::Lanes mask, tiksim::Index repeat,
            const BinaryRepeatParams& strides, TIKSIM_HERE) {
  sim::select(static_cast<int>(mode), dst, selector, src0, src1, {},
              strides.with(mask(kSetMask), repeat), at("Select"));
}

template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selector, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, uint32_t count, TIKSIM_HERE) {
  sim::select(static_cast<int>(mode), dst, selector, src0, src1, {}, {tiksim::Mask::total(count)},
              at("Select"));
}

template <class T, class U, bool kSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selector, const LocalTensor<T>& src0,
            sim::Scalar<T> src1, SELMODE /*mode*/, sim::Lanes mask, tiksim::Index repeat,
            const BinaryRepeatParams& strides, TIKSIM_HERE) {
  sim::select(1, dst, selector, src0, {}, sim::immediate(src1),
              strides.with(mask(kSetMask), repeat), at("Select"));
}

template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selector, const LocalTensor<T>& src0,
            sim::Scalar<T> src1, SELMODE /*mode*/, uint32_t count, TIKSIM_HERE) {
  sim::select(1, dst, selector, src0, {}, sim::immediate(src1), {tiksim::Mask::total(count)},
              at("Select"));
}

/// The bits, or in mode 2 their address, come from `SetCmpMask`.
template <class T, SELMODE kMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            tiksim::Index repeat, const BinaryRepeatParams& strides, TIKSIM_HERE) {
  sim::select(static_cast<int>(kMode), dst, {}, src0, src1, {},
              strides.with(tiksim::kKeepMask, repeat), at("Select"));
}

/// The scalar comes from `SetCmpMask`.
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selector, const LocalTensor<T>& src0,
            tiksim::Index repeat, const BinaryRepeatParams& strides, TIKSIM_HERE) {
  sim::select(1, dst, selector, src0, {}, std::nullopt, strides.with(tiksim::kKeepMask, repeat),
              at("Select"));
}

template <class T>
struct Comparison {
  CMPMODE mode;
  LocalTensor<T> left;
  RightOperand<T> right;

  template <class U>
  void store_in(const LocalTensor<U>& dst) const {
    Compare(dst, left, right.tensor, mode, left.GetSize(), right.line);
  }
};

#define TIKSIM_OPERATOR(symbol, mode)                                                             \
  template <class T>                                                                              \
  Comparison<T> operator symbol(const LocalTensor<T>& left, sim::Scalar<RightOperand<T>> right) { \
    return {CMPMODE::mode, left, right};                                                          \
  }
TIKSIM_OPERATOR(<, LT)
TIKSIM_OPERATOR(>, GT)
TIKSIM_OPERATOR(==, EQ)
TIKSIM_OPERATOR(<=, LE)
TIKSIM_OPERATOR(>=, GE)
TIKSIM_OPERATOR(!=, NE)
#undef TIKSIM_OPERATOR

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
