// The tiling structs of the high-level library, as the host nests them in its own.
#pragma once

#include "../host/tiling_data.h"
#include "sizes.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are Ascend C's
namespace optiling {

#define TIKSIM_FIELD(name) TILING_DATA_FIELD_DEF(int32_t, name)
#define TIKSIM_COPY(name) set_##name(plain.name);
#define TIKSIM_CLASS(Name, FIELDS)                                                          \
  BEGIN_TILING_DATA_DEF(Name)                                                               \
  FIELDS(TIKSIM_FIELD)                                                                      \
  Name& operator=(const AscendC::tiling::Name& plain) { FIELDS(TIKSIM_COPY) return *this; } \
  END_TILING_DATA_DEF
TIKSIM_TILINGS(TIKSIM_CLASS)
#undef TIKSIM_CLASS
#undef TIKSIM_COPY
#undef TIKSIM_FIELD

}  // namespace optiling
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
