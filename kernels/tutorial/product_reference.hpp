// The host reference of steps 6 to 8.
#pragma once

#include <tiksim/tiles/reference.hpp>

/// Expects c[m, n] to be a[m, k] times the transpose of b[n, k].
inline void expect_product(tiksim::Tik& tik, tiksim::Gm<> c, tiksim::Gm<> a, tiksim::Gm<> b) {
  using namespace tiksim::tiles;
  const double product_size = typical_size(tik, a) * typical_size(tik, b);
  tik.reference(c, sum_tolerance(c.dtype(), a.shape()[1], product_size), [&] {
    return product(host_matrix(tik, row_major(a)), host_matrix(tik, row_major(b).t())).values;
  });
}
