// A dense layer, out = a x b + bias, and its gradients. The product is reread in column-major order
// to take the bias's shape.
#include <fmt/format.h>

#include "gemm/member_sum.hpp"
#include "gemm/problem.hpp"
#include "gemm/reference.hpp"
#include "gemm/transpose.hpp"

namespace tiksim::gemm {
namespace {

using namespace tiles;

struct Layer : Problem {
  explicit Layer(Tik& tik)
      : Problem(tik, {"none", "broadcast_a"}),
        bias_shape(tik.list_param("bias_shape", usual_bias_shape(tik),
                                  "the shape of the bias and of each result, with m x n elements",
                                  {.min = 1})) {
    if (bias_shape.empty() || bias_shape.size() > 2 || element_count(bias_shape) != m * n) {
      tik.refuse(
          fmt::format("bias_shape is {}, but must be one or two extents with m x n = {} elements, "
                      "such as {}x{}",
                      to_string(bias_shape), with_commas(m * n), m, n));
    }
  }

  Shape usual_bias_shape(const Tik& tik) const {
    const auto file = tik.given("bias") ? tik.given("bias") : tik.given("grad_bias_init");
    const bool only_flat = file && file->shape.size() == 1 && std::min(m, n) == 1;
    return file && !only_flat && file->shape.size() <= 2 && element_count(file->shape) == m * n
               ? file->shape
               : Shape{m, n};
  }

  Index bias_rows() const { return bias_shape[0]; }
  Index bias_cols() const { return m * n / bias_rows(); }

  Matrix as_bias(const Gm<>& tensor) const {
    return row_major_batch(tensor, bias_rows(), bias_cols());
  }
  /// For a tensor that holds each member's elements in column-major order.
  Matrix from_columns(const Operand& tensor) const { return row_major_batch(tensor, n, m).t(); }

  /// Whether giving the product the bias's shape moves its elements.
  bool reorders() const { return bias_rows() != m && bias_rows() > 1 && bias_cols() > 1; }
  /// Where it does not: a matrix of the bias's shape, seen as m x n.
  Matrix as_product(const Matrix& shaped) const {
    return bias_rows() == m ? shaped : from_columns(shaped.start);
  }

  /// Room for the members in column-major order, which makes each a result's transpose.
  Matrix columns(Tik& tik, DType type, std::string_view name) const {
    return row_major(tik.workspace(type, name, {batch, bias_cols(), bias_rows()}));
  }

  Shape bias_shape;
};

}  // namespace

TIKSIM_KERNEL(affine, tik) {
  tik.summary("out = a x b + bias: a dense layer with weights a, for one input b or a batch");
  tik.remedies({});  // No parameter changes the schedule.
  const Layer layer(tik);
  require_instructions(tik);

  const Matrix a = row_major(tik.input<half>("a", layer.a_shape()));
  const Matrix b = row_major(tik.input<half>("b", layer.b_shape()));
  const Matrix bias = layer.as_bias(tik.input<float>("bias", layer.bias_shape));
  const Matrix out = layer.as_bias(tik.output<float>("out", layer.out_shape(layer.bias_shape)));

  if (layer.reorders()) {
    const Matrix columns = layer.columns(tik, DType::f32, "product_columns");
    launch_update(tik, {layer.from_columns(columns.start), a, b});
    launch_transpose(tik, out, columns, Scaling::adding(bias));
  } else {
    launch_update(tik, {layer.as_product(out), a, b, Scaling::adding(layer.as_product(bias))});
  }
  expect(tik, out, products(terms_of(tik, a), terms_of(tik, b), layer.k), Scaling::adding(bias));
}

TIKSIM_KERNEL(affine_grad, tik) {
  tik.summary("the gradients of affine, added to those that have gathered so far");
  tik.remedies({});  // No parameter changes the schedule.
  const Layer layer(tik);
  const float kept = declare_accumulation(tik);
  require_instructions(tik);

  const Matrix a = row_major(tik.input<half>("a", layer.a_shape()));
  const Matrix b = row_major(tik.input<half>("b", layer.b_shape()));
  const Matrix grad_out =
      layer.as_bias(tik.input<half>("grad_out", layer.out_shape(layer.bias_shape)));
  const Scaling onto_a{1, kept, row_major(tik.input<float>("grad_a_init", layer.a_shape()))};
  const Scaling onto_b{1, kept, row_major(tik.input<float>("grad_b_init", layer.b_shape()))};
  const Scaling onto_bias{1, kept,
                          layer.as_bias(tik.input<float>("grad_bias_init", layer.bias_shape))};
  const Matrix grad_a = row_major(tik.output<float>("grad_a", layer.a_shape()));
  const Matrix grad_b = row_major(tik.output<float>("grad_b", layer.b_shape()));
  const Matrix grad_bias = layer.as_bias(tik.output<float>("grad_bias", layer.bias_shape));

  const Matrix columns =
      layer.reorders() ? layer.columns(tik, DType::f16, "grad_columns") : Matrix{};
  const Matrix grad_product =
      layer.reorders() ? layer.from_columns(columns.start) : layer.as_product(grad_out);
  const Update for_a{grad_a, grad_product, b.t(), onto_a};
  const Update for_b{grad_b, a.t(), grad_product, onto_b};
  for (const Update& update : {for_a, for_b}) require_update(tik, update);

  if (layer.reorders()) launch_transpose(tik, columns, grad_out);
  launch_update(tik, for_a);
  launch_update(tik, for_b);
  launch_member_sum(tik, grad_bias, grad_out, onto_bias);

  const HostTerms g = terms_of(tik, grad_out, layer.m, layer.n);
  expect(tik, grad_a, products(g, terms_of(tik, b.t()), layer.n), onto_a);
  expect(tik, grad_b, products(terms_of(tik, a.t()), g, layer.m), onto_b);
  expect(tik, grad_bias, terms_of(tik, grad_out), onto_bias);
}

}  // namespace tiksim::gemm
