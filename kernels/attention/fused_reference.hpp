// The host references of the fused kernels, in double precision.
#pragma once

#include "attention/layouts.hpp"

namespace tiksim::attention {

/// For row-major q, k, v and y. `pattern` and `block_mask` are the kernel's own.
void expect_attention(Tik& tik, const FusedShape& shape, const Gm<>& y,
                      const std::array<Gm<>, 3>& qkv, double scale, const std::string& pattern,
                      const Gm<>& block_mask);

struct PagedTensors {
  Gm<> q;
  Gm<> k_cache;
  Gm<> v_cache;
  Gm<std::int32_t> block_table;
  Gm<std::int32_t> seq_lens;
  Gm<> y;
};

void expect_paged_attention(Tik& tik, const PagedShape& shape, const PagedTensors& tensors,
                            double scale);

}  // namespace tiksim::attention
