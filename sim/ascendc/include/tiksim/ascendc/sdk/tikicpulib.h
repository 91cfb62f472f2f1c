// The vendor's CPU debug mode. Here its launches are simulated like any other.
#pragma once

#include "acl/acl.h"
#include "kernel_operator.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
enum class KernelMode : uint8_t { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace AscendC {

using ::KernelMode;

inline void* GmAlloc(size_t bytes, TIKSIM_HERE) {
  return sim::allocate_shared(bytes, at("GmAlloc"));
}
inline void GmFree(void* pointer) { aclrtFree(pointer); }

inline void SetKernelMode(KernelMode mode) {
  using enum sim::KernelType;
  sim::set_default_type(std::array{mixed_1_2, cube, vector, mixed_1_1}[static_cast<size_t>(mode)]);
}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)

#define ICPU_RUN_KF(entry, blocks, ...) \
  (entry(__VA_ARGS__), ::tiksim::ascendc::launch({__FILE__, __LINE__, "ICPU_RUN_KF"}, blocks))
