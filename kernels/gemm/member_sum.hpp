#pragma once

#include "gemm/scaling.hpp"

namespace tiksim::gemm {

Index member_sum_ub_bytes();

/// out = scaling(the sum of the members of `batch`), in f32 on the vector cores. `batch` is f16 or
/// f32. Each matrix covers a whole row-major tensor.
void launch_member_sum(Tik& tik, const tiles::Matrix& out, const tiles::Matrix& batch,
                       const Scaling& scaling, Source at = Source::current());

}  // namespace tiksim::gemm
