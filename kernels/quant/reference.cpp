#include "quant/reference.hpp"

#include <fmt/format.h>

#include <cmath>

#include "quant/definitions.hpp"
#include "tiksim/tiles/reference.hpp"

namespace tiksim::quant {
namespace {

using namespace tiles;

HostMatrix host_member(const Array& tensor, Index member, Index rows, Index cols) {
  HostMatrix matrix(rows, cols);
  std::ranges::copy(tensor.as<float>().subspan(member * rows * cols, rows * cols),
                    matrix.values.begin());
  return matrix;
}

std::vector<double> broadcast_product(const Shapes& shapes, const Array& x, const Array& y) {
  std::vector<double> all;
  for (Index member = 0; member < shapes.members; ++member) {
    const HostMatrix one = product(host_member(x, shapes.x_member(member), shapes.m, shapes.k),
                                   host_member(y, shapes.y_member(member), shapes.k, shapes.n));
    all.insert(all.end(), one.values.begin(), one.values.end());
  }
  return all;
}

/// The largest root mean square of any block.
double largest_size(const Array& tensor, const Shape& block_size) {
  const Blocks blocks(tensor.shape(), block_size);
  const std::span<const float> values = tensor.as<float>();
  std::vector<double> squares(blocks.count());
  blocks.for_each([&](Index block, Index flat) {
    squares[block] += static_cast<double>(values[flat]) * values[flat];
  });
  return std::sqrt(std::ranges::max(squares) /
                   static_cast<double>(blocks.height() * blocks.width()));
}

Tolerance tolerance_for(const Formats& formats, const Shapes& shapes, const Encoding& encoding,
                        const Array& xq, const Array& yq) {
  Tolerance tolerance =
      sum_tolerance(DType::f32, shapes.k, largest_size(xq, {1, -1}) * largest_size(yq, {-1, 1}));
  // A sum that was rounded on the way may fall on the other side of a step.
  const bool exact =
      encoding.type == DType::i8 && encoding.runs() == 1 && !formats.x.scaled && !formats.y.scaled;
  if (formats.out.family == Family::integer && !exact)
    tolerance.absolute += std::ldexp(1.0, -formats.out.frac_width);
  return tolerance;
}

}  // namespace

void expect_product(Tik& tik, const Gm<>& out, const Formats& formats, const Shapes& shapes,
                    const Encoding& encoding, const Array& xq, const Array& yq) {
  tik.reference(out, tolerance_for(formats, shapes, encoding, xq, yq), [&] {
    const Array sums =
        Array::from_doubles(DType::f32, shapes.out, broadcast_product(shapes, xq, yq));
    return held_as(formats.out, shapes.out, sums.to_doubles());
  });
}

void expect_quantized(Tik& tik, const Gm<>& quantized, const Format& format, const Gm<>& given,
                      const Gm<>& draws) {
  tik.reference(quantized, {}, [&] {
    return held_as(format, given.shape(), tik.values(given).to_doubles(),
                   draws ? tik.values(draws).to_doubles() : std::vector<double>{});
  });
}

void report_error(Tik& tik, const Shapes& shapes, const Array& out, const Array& x,
                  const Array& y) {
  const std::vector<double> exact = broadcast_product(shapes, x, y);
  const std::span<const float> got = out.as<float>();
  double squares = 0;
  double squared_errors = 0;
  double worst = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    const double error = std::abs(got[i] - exact[i]);
    squares += exact[i] * exact[i];
    squared_errors += error * error;
    worst = std::max(worst, error);
  }
  if (!std::isfinite(squared_errors)) return;  // The overflow is a finding.
  // Further digits would depend on the order of the host's sums.
  const auto report = [&](std::string_view name, double value) {
    tik.figure(name, std::stod(fmt::format("{:.4g}", value)));
  };
  if (squares > 0) report("relative_error", std::sqrt(squared_errors / squares));
  report("max_error", worst);
}

}  // namespace tiksim::quant
