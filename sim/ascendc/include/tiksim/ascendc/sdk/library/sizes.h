// How much temporary space the library's functions want: the most that is of use, and the least.
#pragma once

#include "../host/graph_types.h"
#include "tiksim/ascendc/bridge.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace AscendC {

using TensorShape = ge::Shape;

#define TIKSIM_SIZES(Name)                                                                        \
  inline void Get##Name##MaxMinTmpSize(const ge::Shape& shape, uint32_t /*element_bytes*/,        \
                                       bool /*reuses_source*/, uint32_t& most, uint32_t& least) { \
    most = tiksim::ascendc::math_work_bytes(#Name, shape.GetShapeSize());                         \
    least = tiksim::ascendc::math_work_bytes(#Name, 1);                                           \
  }
TIKSIM_MATH(TIKSIM_SIZES)
TIKSIM_SIZES(Exp)
#undef TIKSIM_SIZES

inline void GetAxpyMaxMinTmpSize(const ge::Shape& /*shape*/, uint32_t /*element_bytes*/,
                                 bool /*reuses_source*/, uint32_t& most, uint32_t& least) {
  most = least = 0;
}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
