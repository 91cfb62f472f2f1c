#pragma once

#include "gemm/scaling.hpp"

namespace tiksim::gemm {

/// out = scaling(the transpose of `in`), member by member, on the vector cores. Both are row-major,
/// and f32 unless `scaling` leaves the values as they are.
void launch_transpose(Tik& tik, const tiles::Matrix& out, const tiles::Matrix& in,
                      const Scaling& scaling = {}, Source at = Source::current());

}  // namespace tiksim::gemm
