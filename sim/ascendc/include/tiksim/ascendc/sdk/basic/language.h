// What the vendor's compiler has built in. `__global__`, `__aicore__`, `__ubuf__`, the kernel types
// and `<<<>>>` are left to the token pass.
#pragma once

#include <math.h>

#include <cstdio>
#include <cstdlib>
#include <limits>

#include "tiksim/ascendc/launch.hpp"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the vendor's own
#define __NPU_ARCH__ 2201
#define __CCE__ 1
#define __CCE_AICORE__ 220

// Defined as themselves, so that a file's own `#ifndef` does not remove them.
#define __global__ __global__
#define __aicore__ __aicore__
#define __ubuf__ __ubuf__

// Where a file needs these at compile time, it is built twice with other definitions.
#define ASCEND_IS_AIC (::tiksim::ascendc::on_cube_core())
#define ASCEND_IS_AIV (::tiksim::ascendc::on_vector_core())
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC

#define __gm__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __host__
#define __schedmode__(mode)
#define __forceinline__ inline
#define __force_inline__ inline
#define __BLOCK_LOCAL__
#define GM_ADDR uint8_t*
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

using half = tiksim::ascendc::Half;
using bfloat16_t = tiksim::ascendc::Bfloat16;
using float16_t = half;
using float32_t = float;
using int4b_t = tiksim::ascendc::Int4;
#define __bf16 bfloat16_t

using tiksim::ascendc::block_idx;
using tiksim::ascendc::block_num;

enum pipe_t : uint8_t {
  PIPE_S,
  PIPE_V,
  PIPE_M,
  PIPE_MTE1,
  PIPE_MTE2,
  PIPE_MTE3,
  PIPE_FIX,
  PIPE_ALL
};
enum event_t : int32_t {
  EVENT_ID0,
  EVENT_ID1,
  EVENT_ID2,
  EVENT_ID3,
  EVENT_ID4,
  EVENT_ID5,
  EVENT_ID6,
  EVENT_ID7
};

namespace tiksim::ascendc {

constexpr Pipe pipe_of(pipe_t pipe) { return static_cast<Pipe>(pipe); }
static_assert(pipe_of(PIPE_MTE1) == Pipe::MTE1 && pipe_of(PIPE_ALL) == Pipe::ALL);

/// These take a pack, so that any `min` or `max` of the user's or of std is preferred to them.
namespace builtin {

template <Number... T>
  requires(sizeof...(T) == 2)
constexpr auto min(T... values) {
  return [](auto a, auto b) { return b < a ? b : a; }(values...);
}

template <Number... T>
  requires(sizeof...(T) == 2)
constexpr auto max(T... values) {
  return [](auto a, auto b) { return a < b ? b : a; }(values...);
}

}  // namespace builtin
}  // namespace tiksim::ascendc

using namespace tiksim::ascendc::builtin;

inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
inline int64_t get_subblockid() { return tiksim::ascendc::sub_block_index(); }
inline int64_t get_subblockdim() { return tiksim::ascendc::sub_blocks(); }

inline void pipe_barrier(pipe_t pipe, TIKSIM_HERE) {
  tiksim::ascendc::pipe_barrier(tiksim::ascendc::pipe_of(pipe), at("pipe_barrier"));
}
inline void set_flag(pipe_t from, pipe_t to, int32_t id, TIKSIM_HERE) {
  using tiksim::ascendc::pipe_of;
  tiksim::ascendc::set_flag({pipe_of(from), pipe_of(to)}, id, at("set_flag"));
}
inline void wait_flag(pipe_t from, pipe_t to, int32_t id, TIKSIM_HERE) {
  using tiksim::ascendc::pipe_of;
  tiksim::ascendc::wait_flag({pipe_of(from), pipe_of(to)}, id, at("wait_flag"));
}
inline void set_mask_norm() { tiksim::ascendc::set_counter_mode(false); }
inline void set_mask_count() { tiksim::ascendc::set_counter_mode(true); }
inline void set_vector_mask(uint64_t high, uint64_t low) { tiksim::ascendc::set_mask({high, low}); }
inline void set_atomic_none() { tiksim::ascendc::set_atomic_none(); }
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
