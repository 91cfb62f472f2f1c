#include "quant/device.hpp"

#include <cmath>

#include "tiksim/tiles.hpp"

namespace tiksim::quant {
namespace {

using namespace tiles;

/// Transposes each matrix, in bands that keep the host's cache lines in use.
void write_transposed(Array& to, const Array& from, Index rows, Index cols) {
  constexpr Index kBand = 16;
  with_type(to.dtype(), [&]<class T>(T) {
    for (Index first = 0; first < to.size(); first += rows * cols) {
      const std::span<const T> in = from.as<T>().subspan(first);
      const std::span<T> out = to.as<T>().subspan(first);
      for (Index band = 0; band < rows; band += kBand) {
        for (Index col = 0; col < cols; ++col) {
          for (Index row = band; row < std::min(band + kBand, rows); ++row)
            out[col * rows + row] = in[row * cols + col];
        }
      }
    }
  });
}

Shape with_last_two_swapped(Shape shape) {
  std::swap(shape.back(), shape[shape.size() - 2]);
  return shape;
}

void write_scales(Array& of_rows, Array& of_columns, const Shapes& shapes,
                  const Encoding& encoding) {
  const Index rows = of_rows.shape()[1];
  const Index cols = of_columns.shape()[1];
  for (Index run = 0; run < encoding.runs(); ++run) {
    const Index depth = encoding.cuts[run];
    for (Index row = 0; row < rows; ++row)
      of_rows.set(run * rows + row, encoding.x.of(row * shapes.k + depth));
    for (Index col = 0; col < cols; ++col) {
      const Index line = col / shapes.n * shapes.k + depth;
      of_columns.set(run * cols + col, encoding.y.of(line * shapes.n + col % shapes.n));
    }
  }
}

void multiply_by(Core& core, const Strip& strip, double factor) {
  const Ub<> values = strip.values.ub();
  lanewise(core, &Core::vmuls, values, values, factor, padded_size(strip.values));
}

/// Multiplies each sum by the scale of its row of x, and by that of its column of y.
void apply_scales(Core& core, const Strip& strip, const Shapes& shapes, const Packed& packed) {
  const auto fetch = [&](Ub<> to, const Gm<>& from, Index count) {
    copy(core, padded(to, 1, count), row_major(from, 1, count));
  };
  const Ub<> of_columns = strip.spare;
  const Ub<> of_rows = of_columns[round_up(strip.cols.size, 8)];
  fetch(
      of_columns,
      packed.column_scales(strip.part, shapes.y_member(strip.member) * shapes.n + strip.cols.begin),
      strip.cols.size);
  fetch(of_rows,
        packed.row_scales(strip.part, shapes.x_member(strip.member) * shapes.m + strip.rows.begin),
        strip.rows.size);
  combine_with_row(core, &Core::vmul, strip.values, of_columns);
  combine_with_column(core, &Core::vmul, strip.values, of_rows,
                      of_rows[round_up(strip.rows.size, 8)]);
}

/// Replaces each value by its count of the format's steps. Clipping comes first, so that nothing
/// overflows.
void count_steps(Core& core, Ub<> values, Index count, const Format& integer, Round mode) {
  const double step = std::ldexp(1.0, -integer.frac_width);
  const double limit = std::ldexp(step, integer.width - 1);
  lanewise(core, &Core::vmaxs, values, values, -limit, count);
  lanewise(core, &Core::vmins, values, values, limit - step, count);
  lanewise(core, &Core::vmuls, values, values, 1 / step, count);
  convert(core, values, values, count, mode);
}

void round_down_to(Core& core, const Strip& strip, const Format& integer) {
  count_steps(core, strip.values.ub(), padded_size(strip.values), integer, Round::floor);
  multiply_by(core, strip, std::ldexp(1.0, -integer.frac_width));
}

Products products_of_runs(const Shapes& shapes, const Encoding& encoding, const Packed& packed) {
  const auto terms = [&](Index member, Index run) {
    const Index first = encoding.cuts[run];
    const Index depth = encoding.cuts[run + 1] - first;
    const Matrix x = row_major_batch(packed.x, shapes.m, shapes.k).member(shapes.x_member(member));
    const Matrix y =
        row_major_batch(packed.y, shapes.n, shapes.k).member(shapes.y_member(member)).t();
    return std::vector<Term>{{x.col_block(first, depth), y.row_block(first, depth)}};
  };
  const Index deepest = encoding.cuts[1];
  return {.shape = {encoding.type, shapes.m, shapes.n, deepest, shapes.members},
          .terms = terms,
          .parts = encoding.runs()};
}

}  // namespace

Packed::Packed(Tik& tik, const Shapes& shapes, const Encoding& encoding, const Gm<>& xq,
               const Gm<>& yq)
    : x(tik.workspace(encoding.type, "x_codes", shapes.x)),
      y(tik.workspace(encoding.type, "y_codes", with_last_two_swapped(shapes.y))) {
  if (xq) {
    tik.host_step("pack the codes of xq", {.reads = {xq}, .writes = {x}}, [&] {
      const Array codes = codes_of(encoding.type, tik.values(xq), encoding.x);
      std::ranges::copy(codes.bytes(), tik.writable(x).bytes().begin());
    });
  }
  tik.host_step("pack the codes of yq, transposed", {.reads = {yq}, .writes = {y}}, [&] {
    write_transposed(tik.writable(y), codes_of(encoding.type, tik.values(yq), encoding.y), shapes.k,
                     shapes.n);
  });
  if (encoding.uniform()) return;
  row_scales = tik.workspace<float>("x_scales", {encoding.runs(), x.size() / shapes.k});
  column_scales = tik.workspace<float>("y_scales", {encoding.runs(), y.size() / shapes.k});
  tik.host_step("list the scales of x's rows and y's columns",
                {.reads = {xq, yq}, .writes = {row_scales, column_scales}}, [&] {
                  write_scales(tik.writable(row_scales), tik.writable(column_scales), shapes,
                               encoding);
                });
}

Index Packed::bytes() const {
  Index total = 0;
  for (const Gm<>& tensor : {x, y, row_scales, column_scales}) {
    if (tensor) total += tensor.size() * size_of(tensor.dtype());
  }
  return total;
}

void require_instructions(const Tik& tik, DType type) {
  require_row_major_products(tik, type);
  for (const Op op : {Op::vadd, Op::vmul, Op::vmuls, Op::vmaxs, Op::vmins, Op::vbrcb, Op::vconv})
    tik.require(op, DType::f32);
}

void launch_quantize(Tik& tik, const Gm<>& xq, const Packed& packed, const Gm<>& x,
                     const Format& format, const Encoding& encoding, Source at) {
  constexpr Index kLargestTile = 4096;
  const Index cores = tik.chip().vector_cores;
  const Index tile = std::min(kLargestTile, round_up(ceil_div(x.size(), cores), 512));
  const Index tiles = ceil_div(x.size(), tile);
  const double step = std::ldexp(1.0, -format.frac_width);
  const auto block = [&](Core& core) {
    const Extent own = block_share(core, tiles);
    core.for_range(own.begin, own.end(), {.thread_num = 2}, [&](Index i) {
      const auto [first, count] = piece_of(x.size(), i, tile);
      const auto row = [count = count](const Operand& start) { return row_major(start, 1, count); };
      const auto steps = core.ub<float>("steps", {tile});
      const auto values = core.ub<float>("values", {tile});
      const auto codes = core.tensor<Buffer::UB>(encoding.type, "codes", {tile});
      copy(core, row(steps), row(x[first]));
      count_steps(core, steps, count, format, format.rounds_down ? Round::floor : Round::round);
      lanewise(core, &Core::vmuls, values, steps, step, count);
      copy(core, row(xq[first]), row(values));

      const Ub<> scaled = encoding.type == DType::f32 ? Ub<>(codes) : Ub<>(steps);
      lanewise(core, &Core::vmuls, scaled, steps, step / encoding.x.factors[0], count);
      if (encoding.type == DType::i8) {  // There is no conversion from f32 straight to i8.
        const auto halves = core.ub<half>("halves", {tile});
        convert(core, halves, scaled, count);
        convert(core, codes, halves, count);
      } else if (encoding.type != DType::f32) {
        convert(core, codes, scaled, count);
      }
      copy(core, row(packed.x[first]), row(codes));
    });
  };
  tik.launch(Unit::vector, std::min(tiles, cores), block, at);
}

void launch_quantized_product(Tik& tik, const Gm<>& out, const Format& out_format,
                              const Shapes& shapes, const Encoding& encoding, const Packed& packed,
                              Source at) {
  Epilogue epilogue;
  const float factor = encoding.x.factors[0] * encoding.y.factors[0];
  if (!encoding.uniform()) {
    epilogue.each_part = [&](Core& core, const Strip& strip) {
      apply_scales(core, strip, shapes, packed);
    };
  } else if (factor != 1) {
    epilogue.each_part = [&](Core& core, const Strip& strip) { multiply_by(core, strip, factor); };
  }
  if (out_format.family == Family::integer) {
    epilogue.total = [&](Core& core, const Strip& strip) {
      round_down_to(core, strip, out_format);
    };
  }

  const Matrix result = row_major_batch(out, shapes.m, shapes.n);
  const Products products = products_of_runs(shapes, encoding, packed);
  if (epilogue.each_part || epilogue.total || encoding.type == DType::i8) {
    launch_products(tik, result, products, epilogue, at);
  } else {
    launch_products(tik, result, products, Atomic::off, at);
  }
}

}  // namespace tiksim::quant
