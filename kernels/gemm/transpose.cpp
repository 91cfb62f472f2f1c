#include "gemm/transpose.hpp"

#include <algorithm>

namespace tiksim::gemm {
namespace {

using namespace tiles;

constexpr Index kTileBytes = 4 * kStripElements;

}  // namespace

void launch_transpose(Tik& tik, const Matrix& out, const Matrix& in, const Scaling& scaling,
                      Source at) {
  const DType type = out.dtype();
  const Index elements = kTileBytes / size_of(type);
  // Tiles are about square, but grow along one side where the other is short.
  const auto side = [&](Index extent, Index other_side) {
    return std::min(round_up(extent, 16), round_down(elements / other_side, 16));
  };
  const Index height = side(out.rows(), std::min<Index>(round_up(out.cols(), 16), 64));
  const Index width = side(out.cols(), height);
  const Shape grid{out.members, ceil_div(out.rows(), height), ceil_div(out.cols(), width)};
  const Index jobs = element_count(grid);

  const auto body = [&](Core& core) {
    const Scope frame = core.frame(at);
    auto loaded = core.ring<Buffer::UB>(type, "loaded", {elements}, 2);
    auto turned = core.ring<Buffer::UB>(type, "turned", {elements}, 2);
    auto spares = core.ring<Buffer::UB>(type, "spare", {elements}, 2);
    for (Index job = core.block_idx(); job < jobs; job += core.block_num()) {
      const Shape place = unravel(job, grid);
      const Extent rows{place[1] * height, height};
      const Extent cols{place[2] * width, width};
      const Matrix from = in.member(place[0]).block(cols, rows);
      const Matrix before = row_major(loaded.next(), from.rows(), from.cols(), height);
      const Matrix after = row_major(turned.next(), from.cols(), from.rows(), width);
      copy(core, before, from);
      transpose(core, after, before);
      scaling.apply(core, {place[0], 0, rows, cols, after, spares.next()});
      copy(core, out.member(place[0]).block(rows, cols), after);
    }
  };
  tik.launch(Unit::vector, std::min(jobs, tik.chip().vector_cores), body, at);
}

}  // namespace tiksim::gemm
