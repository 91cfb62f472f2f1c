// How the kernel of an operator reads its tiling. Its build defines TILING_KEY_VAR, and names the
// struct that macros define, if any, TiksimTiling.
#pragma once

#include "../host/type_numbers.h"
#include "types.h"

namespace tiksim::ascendc::numbered {

using ::half;  // And not the DSL's.

/// The type in a kernel, for the number of a type.
template <std::uint64_t kNumber>
struct Type;
#define TIKSIM_TYPE(name, number, bits, T) \
  template <>                              \
  struct Type<number> : std::type_identity<T> {};
TIKSIM_DATA_TYPES(TIKSIM_TYPE)
#undef TIKSIM_TYPE

}  // namespace tiksim::ascendc::numbered

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define REGISTER_TILING_DEFAULT(...) using TiksimTiling = __VA_ARGS__
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...)
#define REGISTER_NONE_TILING
#define GET_TILING_DATA_WITH_STRUCT(T, name, from) T name = *(T*)(from);
#define GET_TILING_DATA_PTR_WITH_STRUCT(T, name, from) T* name = (T*)(from)
#define GET_TILING_DATA(name, from) GET_TILING_DATA_WITH_STRUCT(TiksimTiling, name, from)
#define GET_TILING_DATA_MEMBER(T, member, name, from) auto name = ((T*)(from))->member
// NOLINTEND(bugprone-macro-parentheses)
