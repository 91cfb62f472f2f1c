// The vector calls that work lane by lane. Each has a form with a count of elements, and a form
// with a mask, repeats and strides.
#pragma once

#include "tensors.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): Ascend C's names
namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };
enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD
};

struct BinaryRepeatParams {
  BinaryRepeatParams() = default;
  BinaryRepeatParams(uint8_t dst_blk, uint8_t src0_blk, uint8_t src1_blk, uint8_t dst_rep,
                     uint8_t src0_rep, uint8_t src1_rep)
      : dstBlkStride(dst_blk),
        src0BlkStride(src0_blk),
        src1BlkStride(src1_blk),
        dstRepStride(dst_rep),
        src0RepStride(src0_rep),
        src1RepStride(src1_rep) {}

  tiksim::BinaryArgs with(const tiksim::Mask& mask, tiksim::Index repeat) const {
    return {mask,          repeat,       dstBlkStride,  src0BlkStride,
            src1BlkStride, dstRepStride, src0RepStride, src1RepStride};
  }

  uint32_t blockNumber = 8;
  uint8_t dstBlkStride = 1;
  uint8_t src0BlkStride = 1;
  uint8_t src1BlkStride = 1;
  uint8_t dstRepStride = 8;
  uint8_t src0RepStride = 8;
  uint8_t src1RepStride = 8;
};

struct UnaryRepeatParams {
  UnaryRepeatParams() = default;
  UnaryRepeatParams(uint16_t dst_blk, uint16_t src_blk, uint8_t dst_rep, uint8_t src_rep,
                    bool half_block = false)
      : dstBlkStride(dst_blk),
        srcBlkStride(src_blk),
        dstRepStride(dst_rep),
        srcRepStride(src_rep),
        halfBlock(half_block) {}

  tiksim::UnaryArgs with(const tiksim::Mask& mask, tiksim::Index repeat,
                         bool rounds = false) const {
    return {mask, repeat, dstBlkStride, srcBlkStride, dstRepStride, srcRepStride, rounds};
  }

  uint32_t blockNumber = 8;
  uint16_t dstBlkStride = 1;
  uint16_t srcBlkStride = 1;
  uint8_t dstRepStride = 8;
  uint8_t srcRepStride = 8;
  bool halfBlock = false;
};

inline void SetMaskCount() { sim::set_counter_mode(true); }
inline void SetMaskNorm() { sim::set_counter_mode(false); }
inline void ResetMask() { sim::set_mask({~0ULL, ~0ULL}); }

template <class T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  sim::set_mask({high, low});
}

template <class T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(int32_t count) {
  sim::set_mask(kMode == MaskMode::COUNTER ? tiksim::Mask(0, count) : tiksim::Mask(count));
}

/// Older names for the same registers.
struct AscendCUtils {
  template <class T, bool kSetMask = true>
  static void SetMask(uint64_t high, uint64_t low) {
    if (kSetMask) SetVectorMask<T>(high, low);
  }
  template <class T, bool kSetMask = true>
  static void SetMask(int32_t count) {
    if (kSetMask) SetVectorMask<T>(count);
  }
  static void ResetMask() { AscendC::ResetMask(); }
  static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
  static constexpr int32_t GetC0Count(int32_t element_bytes) {
    return DEFAULT_C0_SIZE / element_bytes;
  }
  static void SetOverflow(uint64_t saturates, TIKSIM_HERE) {
    if (saturates != 0)
      sim::note("the mode is not changed, so an overflow still gives an infinity",
                at("SetOverflow"));
  }
};

inline void SetDeqScale(half scale) { sim::set_deq_scale(scale); }

// `repeat` is wider than the vendor's 8 bits, so that a count that would wrap reaches the check.
// The first macro of each pair takes the template's types, and then the type of the sources.

#define TIKSIM_TWO_SOURCES(Name, op, U, ...)                                                       \
  template <__VA_ARGS__, bool kSetMask = true>                                                     \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,     \
            sim::Lanes mask, tiksim::Index repeat, const BinaryRepeatParams& strides,              \
            TIKSIM_HERE) {                                                                         \
    sim::binary(tiksim::Op::op, dst, src0, src1, strides.with(mask(kSetMask), repeat), at(#Name)); \
  }                                                                                                \
  template <__VA_ARGS__, bool = true>                                                              \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,     \
            int32_t count, TIKSIM_HERE) {                                                          \
    sim::binary(tiksim::Op::op, dst, src0, src1, {tiksim::Mask::total(count)}, at(#Name));         \
  }
#define TIKSIM_BINARY(Name, op)                                                             \
  TIKSIM_TWO_SOURCES(Name, op, T, class T)                                                  \
  template <class T, sim::ByPointer<LocalTensor<T>> Dst>                                    \
  void Name(Dst dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,                \
            const int32_t& count) {                                                         \
    Name(dst, src0, src1, count, TIKSIM_CALLER);                                            \
  }                                                                                         \
  template <class T, bool kSetMask = true, sim::ByPointer<LocalTensor<T>> Dst>              \
  void Name(Dst dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, uint64_t mask, \
            uint8_t repeat, const BinaryRepeatParams& strides) {                            \
    Name<T, kSetMask>(dst, src0, src1, mask, repeat, strides, TIKSIM_CALLER);               \
  }

#define TIKSIM_SOURCE_AND_SCALAR(Name, op, U, ...)                                       \
  template <__VA_ARGS__, bool kSetMask = true>                                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Scalar<U> scalar, \
            sim::Lanes mask, tiksim::Index repeat, const UnaryRepeatParams& strides,     \
            TIKSIM_HERE) {                                                               \
    sim::unary(tiksim::Op::op, dst, src, sim::immediate(scalar),                         \
               strides.with(mask(kSetMask), repeat), at(#Name));                         \
  }                                                                                      \
  template <__VA_ARGS__, bool kSetMask = true>                                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Scalar<U> scalar, \
            int32_t count, TIKSIM_HERE) {                                                \
    sim::unary(tiksim::Op::op, dst, src, sim::immediate(scalar),                         \
               {kSetMask ? tiksim::Mask::total(count) : tiksim::kKeepMask}, at(#Name));  \
  }
#define TIKSIM_WITH_SCALAR(Name, op)                                                     \
  TIKSIM_SOURCE_AND_SCALAR(Name, op, T, class T)                                         \
  template <class T, bool kSetMask = true, sim::ByPointer<LocalTensor<T>> Dst>           \
  void Name(Dst dst, const LocalTensor<T>& src, const T& scalar, const int32_t& count) { \
    Name<T, kSetMask>(dst, src, scalar, count, TIKSIM_CALLER);                           \
  }

#define TIKSIM_UNARY(Name, op)                                                                  \
  template <class T, bool kSetMask = true>                                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Lanes mask,              \
            tiksim::Index repeat, const UnaryRepeatParams& strides, TIKSIM_HERE) {              \
    sim::unary(tiksim::Op::op, dst, src, {}, strides.with(mask(kSetMask), repeat), at(#Name));  \
  }                                                                                             \
  template <class T>                                                                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, TIKSIM_HERE) { \
    sim::unary(tiksim::Op::op, dst, src, {}, {tiksim::Mask::total(count)}, at(#Name));          \
  }                                                                                             \
  template <class T, sim::ByPointer<LocalTensor<T>> Dst>                                        \
  void Name(Dst dst, const LocalTensor<T>& src, const int32_t& count) {                         \
    Name(dst, src, count, TIKSIM_CALLER);                                                       \
  }

TIKSIM_BINARY(Add, vadd)
TIKSIM_BINARY(Sub, vsub)
TIKSIM_BINARY(Mul, vmul)
TIKSIM_BINARY(Div, vdiv)
TIKSIM_BINARY(Max, vmax)
TIKSIM_BINARY(Min, vmin)
TIKSIM_BINARY(And, vand)
TIKSIM_BINARY(Or, vor)
TIKSIM_BINARY(FusedMulAdd, vmadd)
TIKSIM_BINARY(AddRelu, vaddrelu)
TIKSIM_BINARY(SubRelu, vsubrelu)
TIKSIM_BINARY(MulAddRelu, vmaddrelu)
TIKSIM_BINARY(FusedMulAddRelu, vmaddrelu)
TIKSIM_TWO_SOURCES(AddReluCast, vaddrelu, U, class T, class U)
TIKSIM_TWO_SOURCES(SubReluCast, vsubrelu, U, class T, class U)
TIKSIM_TWO_SOURCES(MulCast, vmulconv, U, class T, class U)
TIKSIM_TWO_SOURCES(AddDeqRelu, vadddeqrelu, U, class T, class U)
TIKSIM_TWO_SOURCES(MulAddDst, vmla, U, class T, class U)

TIKSIM_UNARY(Exp, vexp)
TIKSIM_UNARY(Ln, vln)
TIKSIM_UNARY(Reciprocal, vrec)
TIKSIM_UNARY(Sqrt, vsqrt)
TIKSIM_UNARY(Rsqrt, vrsqrt)
TIKSIM_UNARY(Abs, vabs)
TIKSIM_UNARY(Relu, vrelu)
TIKSIM_UNARY(Not, vnot)

TIKSIM_WITH_SCALAR(Adds, vadds)
TIKSIM_WITH_SCALAR(Muls, vmuls)
TIKSIM_WITH_SCALAR(Maxs, vmaxs)
TIKSIM_WITH_SCALAR(Mins, vmins)
TIKSIM_WITH_SCALAR(LeakyRelu, vlrelu)
TIKSIM_WITH_SCALAR(ShiftLeft, vshl)
TIKSIM_WITH_SCALAR(ShiftRight, vshr)
TIKSIM_SOURCE_AND_SCALAR(Axpy, vaxpy, U, class T, class U)

#undef TIKSIM_TWO_SOURCES
#undef TIKSIM_BINARY
#undef TIKSIM_SOURCE_AND_SCALAR
#undef TIKSIM_WITH_SCALAR
#undef TIKSIM_UNARY

template <class T, bool kSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Scalar<T> bits,
                sim::Lanes mask, tiksim::Index repeat, const UnaryRepeatParams& strides,
                bool rounds, TIKSIM_HERE) {
  sim::unary(tiksim::Op::vshr, dst, src, bits,
             strides.with(mask(kSetMask), repeat, rounds && std::is_signed_v<T>), at("ShiftRight"));
}

template <class T, bool kSetMask = true>
void Duplicate(const LocalTensor<T>& dst, sim::Scalar<T> value, sim::Lanes mask,
               tiksim::Index repeat, uint16_t dst_blk, uint8_t dst_rep, TIKSIM_HERE) {
  sim::duplicate(dst, sim::immediate(value), {mask(kSetMask), repeat, dst_blk, dst_rep},
                 at("Duplicate"));
}

template <class T>
void Duplicate(const LocalTensor<T>& dst, sim::Scalar<T> value, int32_t count, TIKSIM_HERE) {
  sim::duplicate(dst, sim::immediate(value), {tiksim::Mask::total(count)}, at("Duplicate"));
}

static_assert(static_cast<tiksim::Round>(RoundMode::CAST_ROUND) == tiksim::Round::away_zero &&
              static_cast<tiksim::Round>(RoundMode::CAST_ODD) == tiksim::Round::odd);

template <class T, class U, bool kSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, sim::Lanes mask,
          tiksim::Index repeat, const UnaryRepeatParams& strides, TIKSIM_HERE) {
  sim::cast(dst, src,
            {mask(kSetMask), static_cast<tiksim::Round>(mode), repeat, strides.dstBlkStride,
             strides.srcBlkStride, strides.dstRepStride, strides.srcRepStride},
            at("Cast"));
}

template <class T, class U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count,
          TIKSIM_HERE) {
  sim::cast(dst, src, {tiksim::Mask::total(count), static_cast<tiksim::Round>(mode)}, at("Cast"));
}

#define TIKSIM_DEQUANTISE(Name)                                                                  \
  template <class T, class U, bool = true, bool = true>                                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count, TIKSIM_HERE) { \
    if (sizeof(T) == 1) sim::not_provided("its 8-bit results", at(#Name));                       \
    sim::cast(dst, src, {tiksim::Mask::total(count)}, at(#Name));                                \
  }
TIKSIM_DEQUANTISE(CastDeq)
TIKSIM_DEQUANTISE(CastDequant)
#undef TIKSIM_DEQUANTISE

struct CopyRepeatParams {
  CopyRepeatParams() = default;
  CopyRepeatParams(uint16_t dst_blk, uint16_t src_blk, uint16_t dst_rep, uint16_t src_rep)
      : dstStride(dst_blk), srcStride(src_blk), dstRepeatSize(dst_rep), srcRepeatSize(src_rep) {}

  uint16_t dstStride = 1;
  uint16_t srcStride = 1;
  uint16_t dstRepeatSize = 8;
  uint16_t srcRepeatSize = 8;
};

template <class T, bool kSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Lanes mask,
          tiksim::Index repeat, const CopyRepeatParams& strides, TIKSIM_HERE) {
  sim::copy_lanes(dst, src,
                  {mask(kSetMask), repeat, strides.dstStride, strides.srcStride,
                   strides.dstRepeatSize, strides.srcRepeatSize},
                  at("Copy"));
}

template <class T, bool = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TIKSIM_HERE) {
  sim::unary(tiksim::Op::vcopy, dst, src, {}, {tiksim::Mask::total(count)}, at("Copy"));
}

/// The right side of an operator. An operator has no default argument, so this carries the line.
template <class T>
struct RightOperand {
  RightOperand(const LocalTensor<T>& right, TIKSIM_HERE) : tensor(right), line(at) {}

  LocalTensor<T> tensor;
  sim::Line line;
};

template <class T>
struct Arithmetic {
  tiksim::Op op;
  LocalTensor<T> left;
  RightOperand<T> right;

  void store_in(const LocalTensor<T>& dst) const {
    sim::binary(op, dst, left, right.tensor, {tiksim::Mask::total(dst.GetSize())},
                right.line("operator="));
  }
};

#define TIKSIM_OPERATOR(symbol, op)                                                               \
  template <class T>                                                                              \
  Arithmetic<T> operator symbol(const LocalTensor<T>& left, sim::Scalar<RightOperand<T>> right) { \
    return {tiksim::Op::op, left, right};                                                         \
  }
TIKSIM_OPERATOR(+, vadd)
TIKSIM_OPERATOR(-, vsub)
TIKSIM_OPERATOR(*, vmul)
TIKSIM_OPERATOR(/, vdiv)
TIKSIM_OPERATOR(&, vand)
TIKSIM_OPERATOR(|, vor)
#undef TIKSIM_OPERATOR

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
