#include "tiksim/tiles/packing.hpp"

#include <algorithm>
#include <cstring>

namespace tiksim::tiles {
namespace {

/// A workspace for `like` in fractals, with its lines along the other side if `flip`.
Matrix fractal_workspace(Tik& tik, const Matrix& like, Index group, bool flip, Source at) {
  const Index lines = flip ? like.length : like.lines;
  const Index length = flip ? like.lines : like.length;
  const Shape shape{like.members, ceil_div(length, group), ceil_div(lines, 16), 16, group};
  const std::string name = like.start.tensor->name + (flip ? "_transposed" : "_fractals");
  const Gm<> space = tik.workspace(like.dtype(), name, shape, {}, at);
  Matrix packed = group == 16 ? tiled(space, lines, length) : zn(space, lines, length);
  packed.transposed = like.transposed != flip;
  return batch_of(packed, like.members, space.size() / like.members);
}

void convert_on_host(Tik& tik, const std::string& name, const Matrix& dst, const Matrix& src,
                     Source at) {
  const auto step = [&] {
    const auto to = tik.writable(dst.tensor()).bytes();
    const auto from = tik.values(src.tensor()).bytes();
    const Index size = size_of(src.dtype());
    const bool flips = dst.transposed != src.transposed;
    const Index run = flips ? 1 : std::min(dst.group, src.group);
    std::ranges::fill(to, std::byte{0});
    for (Index i = 0; i < src.members; ++i) {
      const Index to_start = dst.member(i).start.offset;
      const Index from_start = src.member(i).start.offset;
      for (Index line = 0; line < src.lines; ++line) {
        for (Index element = 0; element < src.length; element += run) {
          const Index place = flips ? dst.offset(element, line) : dst.offset(line, element);
          std::memcpy(&to[to_start + place * size],
                      &from[from_start + src.offset(line, element) * size],
                      std::min(run, src.length - element) * size);
        }
      }
    }
  };
  tik.host_step(name, {.reads = {src.tensor()}, .writes = {dst.tensor()}}, step, at);
}

}  // namespace

Matrix cube_input(Tik& tik, const Matrix& matrix, Side side, Source at) {
  const Chip& chip = tik.chip();
  const DType type = matrix.dtype();
  const bool flip =
      load_transposes(matrix, side) && size_of(type) != 2 && !chip.has(Op::load2d_transpose, type);
  if (!flip && (matrix.fractal || chip.has(Op::data_move_nd2nz, type))) return matrix;
  const Matrix packed = fractal_workspace(tik, matrix, per_block(type), flip, at);
  convert_on_host(tik, "pack " + matrix.start.tensor->name + " into fractals", packed, matrix, at);
  return packed;
}

CubeOutput::CubeOutput(Tik& tik, const Matrix& matrix, Source at)
    : tik_(tik),
      wanted_(matrix),
      device_(tik.chip().has(Op::fixpipe) ? matrix
                                          : fractal_workspace(tik, matrix, 16, false, at)) {}

void CubeOutput::finish(Source at) const {
  if (device_.start.tensor == wanted_.start.tensor) return;
  convert_on_host(tik_, "unpack " + wanted_.start.tensor->name + " from fractals", wanted_, device_,
                  at);
}

}  // namespace tiksim::tiles
