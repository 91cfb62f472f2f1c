// Loads a matrix and does nothing with it: a probe of L2, HBM and the shapes of transfers.
#include <fmt/format.h>

#include <algorithm>

#include "tiksim/tiles.hpp"

#include "tiksim/tiles/sizes.hpp"

namespace tiksim::stream {
namespace {

using namespace tiles;

struct Tile {
  Index rows = 0;
  Index cols = 0;
  Buffer buffer = Buffer::UB;

  Index pitch() const { return round_up(cols, per_block(DType::f16)); }
  Index elements() const {
    return (buffer == Buffer::L1 ? round_up(rows, kFractalRows) : rows) * pitch();
  }
  Index bytes() const { return elements() * size_of(DType::f16); }
};

/// Loads matrices tile by tile, columns inner, into as many rotating buffers as fit.
template <Buffer B>
class Loader {
 public:
  Loader(Core& core, const Tile& tile)
      : core_(core),
        tile_(tile),
        buffers_(core.chip().usable(B) / tile.bytes()),
        space_(core.tensor<B, half>("tiles", {buffers_, tile.elements()})) {}

  void load(const Matrix& matrix) {
    for (Index row = 0; row < matrix.rows(); row += tile_.rows) {
      for (Index col = 0; col < matrix.cols(); col += tile_.cols) {
        const Matrix part = matrix.block({row, tile_.rows}, {col, tile_.cols});
        const Operand buffer = space_(turn_++ % buffers_);
        copy(core_,
             B == Buffer::L1 ? zn(buffer, part.rows(), part.cols())
                             : row_major(buffer, part.rows(), part.cols(), tile_.pitch()),
             part);
      }
    }
  }

 private:
  Core& core_;
  Tile tile_;
  Index buffers_;
  Tensor<B, half> space_;
  Index turn_ = 0;
};

struct Order {
  Index slices = 1;
  Index passes = 1;
  bool shared = false;   ///< Every core reads every slab,
  bool rotated = false;  ///< starting at its own.
};

template <Buffer B>
void read_slabs(Core& core, const Matrix& x, const Tile& tile, const Order& order) {
  Loader<B> loader(core, tile);
  const Index slabs = core.block_num();
  const Index first = order.shared && !order.rotated ? 0 : core.block_idx();
  for (Index slice = 0; slice < order.slices; ++slice) {
    const Extent cols = share(x.cols(), slice, order.slices, tile.cols);
    for (Index pass = 0; pass < order.passes; ++pass) {
      for (Index turn = 0; turn < (order.shared ? slabs : 1); ++turn) {
        loader.load(x.block(share(x.rows(), (first + turn) % slabs, slabs), cols));
      }
    }
  }
}

}  // namespace

TIKSIM_KERNEL(stream, tik) {
  const Chip& chip = tik.chip();
  tik.summary("only loads an f16 matrix: a probe of L2, HBM and transfer shapes");
  using Topic = Advice::Topic;
  tik.remedies({
      {Topic::idle_cores, "Raise cores."},
      {Topic::short_bursts, "Raise tile_cols."},
      {Topic::row_pitch, "Pad cols to that."},
      {Topic::refetch, "Raise slices, and leave l2_bypass off."},
      {Topic::l2_fit, "Raise slices."},
  });
  const bool to_l1 =
      tik.param("to", "ub", "the buffer; loads to L1 convert ND to NZ", {"ub", "l1"}) == "l1";
  if (to_l1) tik.require(Op::data_move_nd2nz, DType::f16);
  const Unit unit = to_l1 ? Unit::cube : Unit::vector;
  const Index rows = size_param(tik, "rows", 2048, "rows of x", {1, Index{1} << 24}, {{"x", -2}});
  const Index cols = size_param(tik, "cols", 2048, "columns of x, and its pitch",
                                {1, Index{1} << 24}, {{"x", -1}});
  const Tile tile{
      tik.param("tile_rows", std::min<Index>(rows, 64), "rows of one load", {1, 4095}),
      tik.param("tile_cols", std::min<Index>(cols, 256), "columns of one load", {1, 65535}),
      to_l1 ? Buffer::L1 : Buffer::UB};
  const Index cores = tik.param("cores", chip.cores(unit), "cores, each with a slab of rows",
                                {1, chip.cores(unit)});
  const Index tiles_across = ceil_div(cols, tile.cols);
  Order order;
  order.passes = tik.param("passes", 1, "reads of each slice before the next", {1, 1'000'000});
  order.slices = tik.param("slices", 1, "parts into which the columns are cut", {1, tiles_across});
  const bool l2_bypass = tik.param("l2_bypass", false, "x does not allocate in L2");
  const std::string sharing = tik.param(
      "sharing", "none", "every core reads every slab: in the same order, or from its own on",
      {"none", "same", "rotated"});
  order.shared = sharing != "none";
  order.rotated = sharing == "rotated";
  tik.tunable("tile_rows", {Index{16}, Index{64}, Index{256}});
  tik.tunable("tile_cols", {Index{64}, Index{256}, Index{1024}});

  if ((cols != round_up(cols, 16) || tile.cols != tile.pitch()) && !chip.has(Op::data_move_pad)) {
    tik.refuse(fmt::format(
        "{} moves only whole 32 B blocks, so cols and tile_cols must be multiples of 16",
        chip.name));
  }
  require_room(tik, tile.buffer, tile.bytes(),
               fmt::format("a tile of {} x {}", tile.rows, tile.cols),
               "Lower tile_rows or tile_cols");
  const Index slabs = std::min(cores, rows);
  require_steps(tik,
                {slabs, ceil_div(ceil_div(rows, slabs), tile.rows), tiles_across, order.passes,
                 order.shared ? slabs : 1},
                "Use larger tiles, or read less");

  const Matrix x = row_major(tik.input<half>("x", {rows, cols}, {.l2_bypass = l2_bypass}));
  tik.launch(unit, slabs, [&](Core& core) {
    (to_l1 ? read_slabs<Buffer::L1> : read_slabs<Buffer::UB>)(core, x, tile, order);
  });
}

}  // namespace tiksim::stream
