// The vendor's compiler lets a class specialize its member templates inside its own body, and
// template libraries rely on that. GCC does not.
#pragma once

#include "ascendc/source/rewriter.hpp"

namespace tiksim::ascendc {

/// Turns `template <> void f<1>()` in a class into `template <int N> requires (N == 1) void f()`.
void rewrite_member_specializations(Rewriter& source);

}  // namespace tiksim::ascendc
