// The math and activation functions. Their last template arguments let them overwrite a source, or
// ask for more precision. These never do the one, and always compute in f32.
#pragma once

#include "sizes.h"
#include "work.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are Ascend C's
namespace AscendC {

#define TIKSIM_OF_ONE(PARAMETER, WORK, Name)                                                    \
  template <class T, bool = false, bool = false>                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, PARAMETER() uint32_t count,   \
            TIKSIM_HERE) {                                                                      \
    sim::run_function(#Name, {.dst = dst, .src = src, .cols = count}, WORK, at(#Name));         \
  }                                                                                             \
  template <class T, bool = false>                                                              \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, PARAMETER() TIKSIM_HERE) {    \
    sim::run_function(#Name, {.dst = dst, .src = src, .cols = src.GetSize()}, WORK, at(#Name)); \
  }
#define TIKSIM_FUNCTION(Name)                                          \
  TIKSIM_BOTH_FORMS(TIKSIM_OF_ONE, Name)                               \
  template <class T, bool = false, sim::ByPointer<LocalTensor<T>> Dst> \
  void Name(Dst dst, const LocalTensor<T>& src, uint32_t count) {      \
    Name(dst, src, count, TIKSIM_CALLER);                              \
  }
TIKSIM_MATH(TIKSIM_FUNCTION)
TIKSIM_FUNCTION(Gelu)
TIKSIM_FUNCTION(FasterGelu)
TIKSIM_FUNCTION(FasterGeluV2)
#undef TIKSIM_FUNCTION
#undef TIKSIM_OF_ONE

#define TIKSIM_OF_TWO(PARAMETER, WORK, Name, First, Second)                   \
  template <class T, bool = false>                                            \
  void Name(const LocalTensor<T>& dst, const First& src0, const Second& src1, \
            PARAMETER() uint32_t count, TIKSIM_HERE) {                        \
    sim::run_on_two<T>(dst, src0, src1, count, WORK, at(#Name));              \
  }                                                                           \
  template <class T, bool = false>                                            \
  void Name(const LocalTensor<T>& dst, const First& src0, const Second& src1, \
            PARAMETER() TIKSIM_HERE) {                                        \
    sim::run_on_two<T>(dst, src0, src1, dst.GetSize(), WORK, at(#Name));      \
  }
#define TIKSIM_FUNCTION(Name) TIKSIM_BOTH_FORMS(TIKSIM_OF_TWO, Name, LocalTensor<T>, LocalTensor<T>)
TIKSIM_MATH_OF_TWO(TIKSIM_FUNCTION)
TIKSIM_FUNCTION(Power)
TIKSIM_BOTH_FORMS(TIKSIM_OF_TWO, Power, LocalTensor<T>, sim::Scalar<T>)
TIKSIM_BOTH_FORMS(TIKSIM_OF_TWO, Power, sim::Scalar<T>, LocalTensor<T>)
#undef TIKSIM_FUNCTION
#undef TIKSIM_OF_TWO

#define TIKSIM_OTHERS(PARAMETER, WORK, ...)                                                      \
  template <class T, uint8_t kTerms, bool = false>                                               \
  void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, PARAMETER() uint32_t count,     \
           TIKSIM_HERE) {                                                                        \
    sim::run_function("Exp", {.dst = dst, .src = src, .cols = count}, WORK, at("Exp"));          \
  }                                                                                              \
  template <class T, bool = false>                                                               \
  void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
              float beta, PARAMETER() uint32_t count = 0, TIKSIM_HERE) {                         \
    sim::run_function("SwiGLU",                                                                  \
                      {.dst = dst,                                                               \
                       .src = src0,                                                              \
                       .other = src1,                                                            \
                       .cols = count != 0 ? count : src0.GetSize(),                              \
                       .alpha = beta},                                                           \
                      WORK, at("SwiGLU"));                                                       \
  }                                                                                              \
  template <class T, bool = false>                                                               \
  void ClampMax(const LocalTensor<T>& dst, const LocalTensor<T>& src,                            \
                PARAMETER() sim::Scalar<T> limit, uint32_t count, TIKSIM_HERE) {                 \
    static_cast<void>(WORK);                                                                     \
    Mins(dst, src, limit, count, at);                                                            \
  }                                                                                              \
  template <class T, bool = false>                                                               \
  void ClampMin(const LocalTensor<T>& dst, const LocalTensor<T>& src,                            \
                PARAMETER() sim::Scalar<T> limit, uint32_t count, TIKSIM_HERE) {                 \
    static_cast<void>(WORK);                                                                     \
    Maxs(dst, src, limit, count, at);                                                            \
  }
TIKSIM_BOTH_FORMS(TIKSIM_OTHERS, )
#undef TIKSIM_OTHERS

template <class T, bool = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count,
           sim::Scalar<T> beta, TIKSIM_HERE) {
  sim::run_function("Swish", {.dst = dst, .src = src, .cols = count, .alpha = beta}, {},
                    at("Swish"));
}

template <class T, class U, bool = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Scalar<U> scalar,
          const LocalTensor<uint8_t>& /*work*/, uint32_t count, TIKSIM_HERE) {
  Axpy(dst, src, scalar, count, at);
}

template <class T>
void Fill(const GlobalTensor<T>& dst, uint64_t count, sim::Scalar<T> value, TIKSIM_HERE) {
  sim::init_output(dst, count, sim::immediate(value), at("Fill"));
}
template <class T>
void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, sim::Scalar<T> value,
                      TIKSIM_HERE) {
  sim::init_output(dst, count, sim::immediate(value), at("InitGlobalMemory"));
}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
