#include "mbconv/planes.hpp"

#include <algorithm>

#include "mbconv/lanes.hpp"
#include "tiksim/tiles.hpp"

namespace tiksim::mbconv {

using namespace tiles;

std::vector<Index> plane_weights(Format format) {
  if (format.bits == 16) return {256, -1, -1};
  return {1};
}

void store_planes(Core& core, Format format, const Stack& stack,
                  const std::function<void(Index, const Matrix&)>& rows, Source at) {
  const Scope frame = core.frame(at);
  const auto store = [&](Index plane, const Matrix& tile) {
    store_narrow(core, tile, plane_type(format), [&](const Matrix& from) { rows(plane, from); });
  };
  if (format.bits != 16) return store(0, stack[0]);

  // The low byte, 0 to 255, is negated and cut in two.
  const Lanes low(core, stack[0]);
  const Lanes half_of_low(core, stack[2]);
  low.split(8, {core, stack[1]});
  low.apply(&Core::vmuls, -1);
  half_of_low.set(&Core::vshr, low, 1);
  low.apply(&Core::vsub, half_of_low);
  store(0, stack[1]);
  store(1, stack[2]);
  store(2, stack[0]);
}

Matrix planes_of(Tik& tik, const Matrix& matrix, Format format) {
  const Index count = std::ssize(plane_weights(format));
  if (count == 1) return matrix;
  const Matrix planes = row_major(tik.workspace(DType::i8, matrix.start.tensor->name + "_planes",
                                                {count, matrix.rows(), matrix.cols()}));
  constexpr Index kRows = 32;
  const Index bands = ceil_div(matrix.rows(), kRows);
  tik.launch(Unit::vector, std::min(bands, tik.chip().vector_cores), [&](Core& core) {
    const Extent own = block_share(core, bands);
    core.for_range(own.begin, own.end(), {.thread_num = 2}, [&](Index band) {
      for_each_chunk(matrix.cols(), [&](Extent cols) {
        const Matrix from = matrix.block({band * kRows, kRows}, cols);
        const Stack stack(core, DType::i32, from.rows(), from.cols(), 3);
        load_wide(core, stack[0], from);
        store_planes(core, format, stack, [&](Index plane, const Matrix& bytes) {
          copy(core, planes.member(plane).block({band * kRows, kRows}, cols), bytes);
        });
      });
    });
  });
  return planes;
}

}  // namespace tiksim::mbconv
