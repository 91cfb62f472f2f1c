// The math functions of the high-level library, with the host's functions for their temporary
// space.
#pragma once

#include "../basic/copy.h"
#include "../basic/vector.h"
#include "sizes.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace AscendC {

// The second template argument lets a function overwrite its source. These never do.
#define TIKSIM_FUNCTION(Name)                                                                    \
  template <class T, bool = false>                                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                \
            const LocalTensor<uint8_t>& work, uint32_t count, TIKSIM_HERE) {                     \
    sim::math(#Name, dst, src, work, work.GetLength(), count, at(#Name));                        \
  }                                                                                              \
  template <class T, bool = false>                                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                \
            const LocalTensor<uint8_t>& work, TIKSIM_HERE) {                                     \
    Name(dst, src, work, src.GetSize(), at);                                                     \
  }                                                                                              \
  template <class T, bool = false>                                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TIKSIM_HERE) { \
    Name(dst, src, LocalTensor<uint8_t>(), count, at);                                           \
  }                                                                                              \
  template <class T, bool = false>                                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, TIKSIM_HERE) {                 \
    Name(dst, src, src.GetSize(), at);                                                           \
  }                                                                                              \
  template <class T, bool = false, sim::ByPointer<LocalTensor<T>> Dst>                           \
  void Name(Dst dst, const LocalTensor<T>& src, uint32_t count) {                                \
    Name(dst, src, count, TIKSIM_CALLER);                                                        \
  }
TIKSIM_MATH(TIKSIM_FUNCTION)
#undef TIKSIM_FUNCTION

/// The vendor's sums `kTerms` of a series for more precision. This computes in f32.
template <class T, uint8_t kTerms, bool = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& work,
         uint32_t count, TIKSIM_HERE) {
  sim::math("Exp", dst, src, work, work.GetLength(), count, at("Exp"));
}
template <class T, uint8_t kTerms, bool = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TIKSIM_HERE) {
  Exp<T, kTerms>(dst, src, LocalTensor<uint8_t>(), count, at);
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
// NOLINTEND(readability-identifier-naming)
