// The calls that make, repeat, pad or choose elements.
#pragma once

#include "../basic/shuffle.h"
#include "sizes.h"
#include "work.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are Ascend C's
namespace AscendC {

template <class T>
void Arange(const LocalTensor<T>& dst, sim::Scalar<T> first, sim::Scalar<T> step, int32_t count,
            TIKSIM_HERE) {
  const sim::Call call = at("Arange");
  sim::order({tiksim::Pipe::V, tiksim::Pipe::S}, call);
  sim::create_index(dst, 0, count, call);
  sim::pipe_barrier(tiksim::Pipe::V, call);
  Muls(dst, dst, step, count, at);
  sim::pipe_barrier(tiksim::Pipe::V, call);
  Adds(dst, dst, first, count, at);
  sim::pipe_barrier(tiksim::Pipe::V, call);
}

template <class T>
void ArithProgression(const LocalTensor<T>& dst, sim::Scalar<T> first, sim::Scalar<T> step,
                      int32_t count, TIKSIM_HERE) {
  Arange(dst, first, step, count, at);
}

#define TIKSIM_BROADCAST(PARAMETER, WORK, Name)                                                    \
  template <class T, int32_t kRank, int32_t kAxis, bool = false>                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* to,              \
            const uint32_t* from, PARAMETER() TIKSIM_HERE) {                                       \
    sim::broadcast_rows(dst, src, kRank == 1 ? 1 : to[0], to[kRank - 1], kRank == 1 ? 1 : from[0], \
                        from[kRank - 1], WORK, at(#Name));                                         \
  }
TIKSIM_BOTH_FORMS(TIKSIM_BROADCAST, Broadcast)
TIKSIM_BOTH_FORMS(TIKSIM_BROADCAST, BroadCast)
#undef TIKSIM_BROADCAST

struct PadParams {
  uint16_t leftPad = 0;
  uint16_t rightPad = 0;
  int32_t padValue = 0;
};

struct UnPadParams {
  uint16_t leftPad = 0;
  uint16_t rightPad = 0;
};

struct DropOutShapeInfo {
  uint32_t firstAxis = 0;
  uint32_t srcLastAxis = 0;
  uint32_t maskLastAxis = 0;

  sim::LibraryArgs with(sim::LibraryArgs args, bool joins_rows) const {
    args.rows = joins_rows ? 1 : firstAxis;
    args.cols = args.pitch = args.dst_pitch =
        tiksim::Index{srcLastAxis} * (joins_rows ? firstAxis : 1);
    args.other_pitch = maskLastAxis;
    return args;
  }
};

using SelectWithBytesMaskShapeInfo = DropOutShapeInfo;

#define TIKSIM_PADDING(PARAMETER, WORK, ...)                                                    \
  template <class T>                                                                            \
  void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& pad,          \
           PARAMETER() const PadTiling& plan, TIKSIM_HERE) {                                    \
    sim::pad_rows({.dst = dst,                                                                  \
                   .src = src,                                                                  \
                   .rows = plan.srcHeight,                                                      \
                   .cols = plan.srcOriWidth,                                                    \
                   .pitch = plan.srcWidth,                                                      \
                   .dst_pitch = tiksim::round_up(plan.srcWidth, ONE_BLK_SIZE / sizeof(T))},     \
                  pad.leftPad, pad.padValue, WORK, at("Pad"));                                  \
  }                                                                                             \
  template <class T>                                                                            \
  void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& pad,      \
             PARAMETER() const UnPadTiling& plan, TIKSIM_HERE) {                                \
    const int32_t cols = plan.srcWidth - pad.rightPad;                                          \
    sim::run_function("copy of rows",                                                           \
                      {.dst = dst,                                                              \
                       .src = src,                                                              \
                       .rows = plan.srcHeight,                                                  \
                       .cols = cols,                                                            \
                       .pitch = plan.srcWidth,                                                  \
                       .dst_pitch = cols},                                                      \
                      WORK, at("UnPad"));                                                       \
  }                                                                                             \
  template <class T, bool = false, uint32_t kMode = 0>                                          \
  void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src,                            \
               const LocalTensor<uint8_t>& mask, PARAMETER() float kept,                        \
               const DropOutShapeInfo& shape, TIKSIM_HERE) {                                    \
    const bool by_bits = kMode == 0 ? shape.maskLastAxis < shape.srcLastAxis : kMode > 2;       \
    const bool is_dense = shape.maskLastAxis * (by_bits ? 8 : 1) == shape.srcLastAxis;          \
    sim::run_function(                                                                          \
        by_bits ? "DropOut by bits" : "DropOut",                                                \
        shape.with({.dst = dst, .src = src, .other = mask, .alpha = 1 / kept}, is_dense), WORK, \
        at("DropOut"));                                                                         \
  }
TIKSIM_BOTH_FORMS(TIKSIM_PADDING, )
#undef TIKSIM_PADDING

#define TIKSIM_SELECT(Name, First, Second)                                                      \
  template <class T, class U, bool = true>                                                      \
  void Name(const LocalTensor<T>& dst, const First& if_zero, const Second& otherwise,           \
            const LocalTensor<U>& mask, const LocalTensor<uint8_t>& work,                       \
            const SelectWithBytesMaskShapeInfo& shape, TIKSIM_HERE) {                           \
    sim::run_function("Select",                                                                 \
                      shape.with({.dst = dst,                                                   \
                                  .src = sim::input_of(if_zero),                                \
                                  .other = mask.template ReinterpretCast<sim::SignedLike<U>>(), \
                                  .scale = sim::input_of(otherwise)},                           \
                                 shape.maskLastAxis == shape.srcLastAxis),                      \
                      TIKSIM_GIVEN_WORK, at(#Name));                                            \
  }
TIKSIM_SELECT(Select, LocalTensor<T>, sim::Scalar<T>)
TIKSIM_SELECT(Select, sim::Scalar<T>, LocalTensor<T>)
TIKSIM_SELECT(SelectWithBytesMask, LocalTensor<T>, sim::Scalar<T>)
TIKSIM_SELECT(SelectWithBytesMask, sim::Scalar<T>, LocalTensor<T>)
#undef TIKSIM_SELECT

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
