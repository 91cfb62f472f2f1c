#include "conv2d/host.hpp"

#include <algorithm>

#include "tiksim/tiles/reference.hpp"

namespace tiksim::conv2d {
namespace {

using namespace tiles;

/// Element i of `from` goes to `place_of(i)`, and the rest of `to` is zero.
template <class PlaceOf>
void rearrange(Tik& tik, const Gm<>& to, const Gm<>& from, const PlaceOf& place_of) {
  tik.host_step("pack " + from.name() + " into blocks of 16 channels",
                {.reads = {from}, .writes = {to}}, [&] {
                  const auto source = tik.values(from).as<half>();
                  const auto target = tik.writable(to).as<half>();
                  std::ranges::fill(target, half{});
                  for (Index i = 0; i < std::ssize(source); ++i) target[place_of(i)] = source[i];
                });
}

/// Each row holds the window of one pixel of output row `out_y`, in the filter's order.
HostMatrix windows(const Geometry& g, const Array& x, Index image, Index out_y) {
  HostMatrix matrix(g.out_w(), g.taps() * g.cin);
  for (Index out_x = 0; out_x < g.out_w(); ++out_x) {
    for (Index tap = 0; tap < g.taps(); ++tap) {
      const Index row = out_y * g.down.stride - g.down.before + tap / g.across.filter;
      const Index col = out_x * g.across.stride - g.across.before + tap % g.across.filter;
      if (row < 0 || row >= g.down.size || col < 0 || col >= g.across.size) continue;
      for (Index channel = 0; channel < g.cin; ++channel) {
        matrix(out_x, tap * g.cin + channel) =
            x.get(((image * g.down.size + row) * g.across.size + col) * g.cin + channel);
      }
    }
  }
  return matrix;
}

}  // namespace

Gm<> packed_image(Tik& tik, const Geometry& g, const Gm<>& x) {
  const Gm<> packed =
      tik.workspace<half>("x_blocks", {g.n, g.c1(), g.down.size, g.across.size, kC0});
  const Index area = g.down.size * g.across.size;
  rearrange(tik, packed, x, [&](Index i) {
    const Index pixel = i / g.cin;
    const Index channel = i % g.cin;
    return ((pixel / area * g.c1() + channel / kC0) * area + pixel % area) * kC0 + channel % kC0;
  });
  return packed;
}

Matrix packed_filter(Tik& tik, const Geometry& g, const Gm<>& filter) {
  const Gm<> packed = tik.workspace<half>(
      "filter_fractals", {g.c1(), g.down.filter, g.across.filter, round_up(g.cout, 16), kC0});
  const Matrix matrix = zn(packed, g.cout, g.c1() * g.taps() * kC0);
  rearrange(tik, packed, filter, [&](Index i) {
    const Index tap = i / g.cout / g.cin;
    const Index channel = i / g.cout % g.cin;
    return matrix.offset(i % g.cout, (channel / kC0 * g.taps() + tap) * kC0 + channel % kC0);
  });
  return matrix.t();
}

void declare_reference(Tik& tik, const Geometry& g, const Gm<>& x, const Gm<>& filter,
                       const Gm<>& y) {
  const Index terms = g.taps() * g.cin;
  const double product_size = typical_size(tik, x) * typical_size(tik, filter);
  tik.reference(y, sum_tolerance(DType::f16, terms, product_size), [&] {
    const HostMatrix weights = host_matrix(tik, row_major(filter, terms, g.cout));
    std::vector<double> expected;
    for (Index i = 0; i < g.n * g.out_h(); ++i) {
      const HostMatrix row =
          product(windows(g, tik.initial_values(x), i / g.out_h(), i % g.out_h()), weights);
      expected.insert(expected.end(), row.values.begin(), row.values.end());
    }
    return expected;
  });
}

}  // namespace tiksim::conv2d
