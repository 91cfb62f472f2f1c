// Highway includes this file once for each instruction set.
#include "values/simd.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "values/elements.hpp"

// Sets without a fused multiply-add gain little, and SVE's vectors cannot be kept in arrays.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "values/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiksim::values::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, kWidestVector>;
constexpr Index kLanes = hn::MaxLanes(Floats{});

/// Calls `step(tag, position)` for whole vectors, and then for the elements that are left.
template <class Step>
HWY_INLINE void for_each_vector(Index count, const Step& step) {
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) step(Floats{}, i);
  for (; i < count; ++i) step(hn::CappedTag<float, 1>{}, i);
}

/// a * b + c with one rounding, which Highway's own gives only where the CPU does.
template <class V>
HWY_INLINE V fused(V a, V b, V c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  const hn::DFromV<V> d;
  float lanes[3][kLanes];
  hn::StoreU(a, d, lanes[0]);
  hn::StoreU(b, d, lanes[1]);
  hn::StoreU(c, d, lanes[2]);
  for (std::size_t i = 0; i < hn::Lanes(d); ++i) {
    lanes[0][i] = std::fma(lanes[0][i], lanes[1][i], lanes[2][i]);
  }
  return hn::LoadU(d, lanes[0]);
#endif
}

#include "values/simd_convert.inc"
#include "values/simd_cube.inc"
#include "values/simd_vector.inc"

const Simd* loops() {
  static constexpr Simd kLoops{widen,      narrow, any_beyond,   apply,     apply_while_finite,
                               fold_pairs, find,   copy_fractal, transpose, multiply};
  return &kLoops;
}

}  // namespace
}  // namespace tiksim::values::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiksim::values {

HWY_EXPORT(loops);

const Simd& simd() { return *HWY_DYNAMIC_DISPATCH(loops)(); }

}  // namespace tiksim::values
#endif
