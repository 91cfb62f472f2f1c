// y = exp(x - max) / sum along each row, computed in f32.
#include <algorithm>
#include <cmath>
#include <span>

#include "softmax/exponential.hpp"
#include "softmax/row_transfer.hpp"
#include "tiksim/tiles.hpp"
#include "tiksim/tiles/sizes.hpp"

namespace tiksim::softmax {
namespace {

using namespace tiles;

constexpr Index kLanes = lanes_of(DType::f32);
constexpr Index kMaxStride = 255;
constexpr Index kMaxTileRows = 64;
constexpr Index kRowStateBytes = 32 * 1024;  // All that is kept or borrowed for each row of a tile.

/// Rows too long for UB are taken alone, in chunks of `cols`.
struct TileShape {
  Index rows;
  Index cols;  ///< Whole repeats.
};

/// A few rows in UB, padded with -infinity to whole repeats.
class RowTile {
 public:
  RowTile(Core& core, DType type, TileShape shape)
      : core_(core),
        values_(core.ub<float>("values", {shape.rows, shape.cols})),
        partial_(core.ub<float>("partial", {shape.rows, kLanes})),
        max_(core.ub<float>("max", {round_up(shape.rows, 16), 16})),
        scale_(core.ub<float>("scale", {round_up(shape.rows, 16), 16})) {
    if (type != DType::f32)
      narrow_ = core.tensor<Buffer::UB>(type, "narrow", {shape.rows, shape.cols});
  }

  /// y = softmax(x), for at most a tile's rows.
  void run(const RowTransfer& transfer, const Matrix& y, const Matrix& x) {
    const Index chunk = values_.shape()[1];
    const bool resident = x.cols() <= chunk;
    rows_ = x.rows();

    fill(core_, partial_, -HUGE_VAL, rows_ * kLanes);
    for (Index col = 0; col < x.cols(); col += chunk) {
      load(transfer, x.col_block(col, chunk));
      fold(&Core::vmax);
    }
    finish(&Core::vmax, max_);

    fill(core_, partial_, 0, rows_ * kLanes);
    for (Index col = 0; col < x.cols(); col += chunk) {
      if (!resident) load(transfer, x.col_block(col, chunk));
      exponentiate_below_max();
      fold(&Core::vadd);
    }
    invert_sums();

    for (Index col = 0; col < x.cols(); col += chunk) {
      if (!resident) {
        load(transfer, x.col_block(col, chunk));
        exponentiate_below_max();
      }
      apply(&Core::vmul, scale_);
      store(transfer, y.col_block(col, chunk));
    }
  }

 private:
  /// An instruction that runs along one row, or down one column of repeats, whichever takes fewer.
  struct Strip {
    Ub<> values;
    Index row;
    Index repeat;
    Index values_rep;
    Index row_step;  ///< Rows from one repeat to the next.
  };

  template <class Issue>
  void for_each_strip(Index first_col, const Issue& issue) const {
    const Index across = (pitch_ - first_col) / kLanes;
    const Index row_blocks = pitch_ / per_block(DType::f32);
    const bool along = rows_ <= across || row_blocks > kMaxStride;
    for (Index i = 0; i < (along ? rows_ : across); ++i) {
      issue(along ? Strip{values_[i * pitch_ + first_col], i, across, 8, 0}
                  : Strip{values_[first_col + i * kLanes], 0, rows_, row_blocks, 1});
    }
  }

  Matrix in_ub(const Matrix& gm) const {
    return row_major(narrow_ ? narrow_.operand() : values_.operand(), rows_, gm.cols(), pitch_);
  }

  void load(const RowTransfer& transfer, const Matrix& x) {
    pitch_ = round_up(x.cols(), kLanes);
    transfer.load(in_ub(x), x);
    if (narrow_) convert(core_, values_, narrow_, rows_ * pitch_);
    if (x.cols() == pitch_) return;
    const Mask padding{0, ~std::uint64_t{0} << x.cols() % kLanes};
    for_each_strip(pitch_ - kLanes, [&](const Strip& strip) {
      core_.vector_dup(strip.values, -HUGE_VAL,
                       {.mask = padding, .repeat = strip.repeat, .dst_rep = strip.values_rep});
    });
  }

  void store(const RowTransfer& transfer, const Matrix& y) {
    if (narrow_) convert(core_, narrow_, values_, rows_ * pitch_);
    transfer.store(y, in_ub(y));
  }

  /// Combines each row into its 64 partial results.
  void fold(BinaryOp op, Source at = Source::current()) {
    for_each_strip(0, [&](const Strip& strip) {
      const Ub<> partial = partial_(strip.row);
      (core_.*op)(partial, strip.values, partial,
                  {.repeat = strip.repeat,
                   .dst_rep = 8 * strip.row_step,
                   .src0_rep = strip.values_rep,
                   .src1_rep = 8 * strip.row_step},
                  at);
    });
  }

  /// Combines each row's partial results, and leaves 16 copies of the outcome in `per_row`.
  void finish(BinaryOp op, Ub<> per_row, Source at = Source::current()) {
    const Index padded_rows = round_up(rows_, 16);
    const auto quarters = core_.ub<float>("quarters", {padded_rows, 16});
    if (padded_rows > rows_) fill(core_, quarters(rows_), 1, (padded_rows - rows_) * 16, at);
    (core_.*op)(partial_, partial_, partial_[32], {.mask = 32, .repeat = rows_}, at);
    (core_.*op)(quarters, partial_, partial_[16], {.mask = 16, .repeat = rows_, .dst_rep = 2}, at);
    reduce_rows(core_, op, per_row, tiled(quarters, padded_rows, 16), at);
  }

  /// values[i, j] = op(values[i, j], per_row[i])
  void apply(BinaryOp op, Ub<> per_row, Source at = Source::current()) {
    for_each_strip(0, [&](const Strip& strip) {
      (core_.*op)(strip.values, strip.values, per_row(strip.row),
                  {.repeat = strip.repeat,
                   .src1_blk = 0,
                   .dst_rep = strip.values_rep,
                   .src0_rep = strip.values_rep,
                   .src1_rep = 2 * strip.row_step},
                  at);
    });
  }

  void exponentiate_below_max() {
    apply(&Core::vsub, max_);
    exponentiate(core_, values_, rows_ * pitch_);
  }

  void invert_sums() {
    const auto sum = core_.ub<float>("sum", scale_.shape());
    finish(&Core::vadd, sum);
    core_.vec_rec_high_preci(scale_, sum, partial_, {.repeat = ceil_div(rows_ * 16, kLanes)});
  }

  Core& core_;
  Tensor<Buffer::UB, float> values_, partial_, max_, scale_;
  Tensor<Buffer::UB> narrow_;  ///< The rows in their own type, unless that is f32.
  Index rows_ = 0;
  Index pitch_ = 0;
};

/// The largest tile of which two copies fit.
TileShape tile_shape(const Tik& tik, DType type, Index rows_per_core, Index cols) {
  const Index element_bytes =
      4 + (type == DType::f32 ? 0 : 2) + exponential_scratch_bytes(tik.chip());
  require_room(tik, Buffer::UB, 2 * (kRowStateBytes + kLanes * element_bytes), "the smallest tiles",
               "Use a chip with a larger UB");
  const Index room = (tik.chip().usable(Buffer::UB) / 2 - kRowStateBytes) / element_bytes;
  const Index widest = std::min(round_down(room, kLanes), kMaxRepeat * kLanes);
  if (cols > widest) return {1, widest};
  const Index pitch = round_up(cols, kLanes);
  return {std::min({room / pitch, kMaxTileRows, rows_per_core}), pitch};
}

std::vector<double> host_softmax(std::vector<double> values, Index cols) {
  for (auto start = values.begin(); start != values.end(); start += cols) {
    const std::span row(start, cols);
    const double max = std::ranges::max(row);
    double sum = 0;
    for (double& value : row) sum += value = std::exp(value - max);
    for (double& value : row) value /= sum;
  }
  return values;
}

}  // namespace

TIKSIM_KERNEL(softmax, tik) {
  using enum DType;
  const Chip& chip = tik.chip();
  tik.summary("y = exp(x) / sum(exp(x)) along each row");
  tik.remedies({});  // No parameter changes the schedule.
  const Index rows = size_param(tik, "rows", 1024, "rows of x", {1, Index{1} << 26}, {{"x", -2}});
  const Index cols =
      size_param(tik, "cols", 1024, "elements of a row", {1, Index{1} << 26}, {{"x", -1}});
  const DType type = type_param(tik, "dtype", f16, "the element type", {f16, bf16, f32}, {"x"});
  require_type(tik, type);

  // Rows shorter than a block are dealt out in runs that start on one.
  const Index unit = cols < per_block(type) ? per_block(type) : 1;
  const Index blocks = std::min(chip.vector_cores, ceil_div(rows, unit));
  const TileShape shape = tile_shape(tik, type, share(rows, 0, blocks, unit).size, cols);
  const bool row_by_row = !chip.has(Op::data_move_pad) && cols % per_block(type) != 0;
  require_steps(tik, {row_by_row ? rows : ceil_div(rows, shape.rows), ceil_div(cols, shape.cols)},
                "Lower rows or cols");

  const Gm<> x =
      tik.input(type, "x", {rows, cols},
                {.generate = [](Array& array, Random& random) { random.fill(array, -8, 8); }});
  const Gm<> y = tik.output(type, "y", {rows, cols});

  tik.launch(Unit::vector, blocks, [&](Core& core) {
    const Extent own = share(rows, core.block_idx(), blocks, unit);
    const RowTransfer transfer(core, row_major(y), own);
    core.for_range(0, ceil_div(own.size, shape.rows), {.thread_num = 2}, [&](Index i) {
      const Index first = own.begin + i * shape.rows;
      const Index count = std::min(shape.rows, own.end() - first);
      RowTile(core, type, shape)
          .run(transfer, row_major(y).row_block(first, count),
               row_major(x).row_block(first, count));
    });
  });

  // x - max is rounded at up to 2^7, and each lane of the sum takes cols / 64 additions.
  Tolerance tolerance = rounding_tolerance(type);
  tolerance.relative += static_cast<double>(64 + ceil_div(cols, kLanes)) * spacing_of(f32);
  tolerance.absolute += 0x1p-125;
  tik.reference_in_parts(y, tolerance, cols, [&](Index first, Index count) {
    return host_softmax(tik.initial_values(x).to_doubles(first, count), cols);
  });
}

}  // namespace tiksim::softmax
