#include "gemm/scaling.hpp"

namespace tiksim::gemm {

using namespace tiles;

void Scaling::apply(Core& core, const Strip& strip, Source at) const {
  const Scope frame = core.frame(at);
  const Ub<> values = strip.values.ub();
  const Index count = padded_size(strip.values);
  if (alpha != 1) lanewise(core, &Core::vmuls, values, values, alpha, count);
  if (beta == 0) return;

  const bool one_row = c.pitch == 0;
  const Matrix addend =
      c.member(strip.member).block(one_row ? Extent{0, 1} : strip.rows, strip.cols);
  copy(core, row_major(strip.spare, addend.rows(), addend.cols(), strip.values.pitch), addend);
  if (one_row) {
    combine_with_row(core, &Core::vadd, strip.values, strip.spare);
  } else if (beta == 1) {
    lanewise(core, &Core::vadd, values, values, strip.spare, count);
  } else {
    lanewise(core, &Core::vaxpy, values, strip.spare, beta, count);
  }
}

}  // namespace tiksim::gemm
