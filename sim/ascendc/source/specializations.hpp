// What template libraries rely on in the vendor's compiler, and GCC in C++20 refuses.
#pragma once

#include "ascendc/source/rewriter.hpp"

namespace tiksim::ascendc {

/// Turns `template <> void f<1>()` in a class into `template <int N> requires (N == 1) void f()`.
/// A member class becomes a partial specialization in the same way.
void rewrite_member_specializations(Rewriter& source);

/// In C++17 a struct whose only constructor is `= default` can be filled with braces. In C++20 it
/// can once that constructor is left out.
void keep_aggregates(Rewriter& source);

}  // namespace tiksim::ascendc
