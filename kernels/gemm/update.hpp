// out = alpha x a x b + beta x c: the operation from which the whole family is made.
#pragma once

#include "gemm/scaling.hpp"

namespace tiksim::gemm {

/// Any of the matrices may be transposed, `c` along with `out`. A single one serves every member of
/// a batch; if `out` alone is single, the members' products are summed.
struct Update {
  tiles::Matrix out;
  tiles::Matrix a;
  tiles::Matrix b;
  Scaling scaling = {};

  /// The same update, of outT.
  Update t() const { return {out.t(), b.t(), a.t(), scaling.with(scaling.c.t())}; }
};

/// Refuses a chip that lacks an instruction of the family.
void require_instructions(const Tik& tik);

/// Refuses what `launch_update` would, for a kernel that launches something else first.
void require_update(const Tik& tik, Update update);

/// `out` covers a whole tensor, and so does `c`.
void launch_update(Tik& tik, Update update, Source at = Source::current());

}  // namespace tiksim::gemm
