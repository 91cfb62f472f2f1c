#pragma once

#include <cstdint>

namespace tiksim {

/// The type in which copies into GM add instead of store, with TIK's mode numbers.
enum class Atomic : std::uint8_t { off, f32, f16, i16, i32, i8, bf16 };

/// How an atomic copy combines its elements with those in GM.
enum class AtomicOp : std::uint8_t { add, max, min };

/// Who meets at a cross-core flag, with Ascend C's mode numbers.
enum class CrossCore : std::uint8_t {
  all,          ///< Every core of the setter's kind sets, and every one is released.
  vector_pair,  ///< The two vector cores of a block.
  cube_vector,  ///< A cube core releases both its vector cores; both together release it.
};

}  // namespace tiksim
