// Batched products in every transposition, and their gradients.
#include <fmt/format.h>

#include <cmath>

#include "gemm/problem.hpp"
#include "gemm/reference.hpp"

namespace tiksim::gemm {
namespace {

using namespace tiles;

Problem declare_gemm(Tik& tik) {
  return {tik, {"none", "both", "broadcast_a", "broadcast_b", "reduce"}, true};
}

float declare_factor(Tik& tik, std::string_view name, double fallback, std::string_view help) {
  const double factor = tik.param(name, fallback, help);
  if (std::abs(factor) > std::numeric_limits<float>::max())
    tik.refuse(fmt::format("{} is {}, but f32 holds at most 3.4e+38", name, factor));
  return static_cast<float>(factor);
}

}  // namespace

TIKSIM_KERNEL(gemm, tik) {
  tik.summary("out = alpha x op(a) x op(b) + beta x c_init, for a matrix or a batch");
  tik.remedies({});  // No parameter changes the schedule.
  const Problem problem = declare_gemm(tik);
  const float alpha = declare_factor(tik, "alpha", 1, "scales the product");
  const float beta = declare_factor(tik, "beta", 0, "scales c_init, which 0 leaves unread");
  require_instructions(tik);

  const Matrix a = problem.as_a(tik.input<half>("a", problem.a_shape()));
  const Matrix b = problem.as_b(tik.input<half>("b", problem.b_shape()));
  const Matrix c = row_major(tik.input<float>("c_init", problem.out_shape()));
  const Matrix out = row_major(tik.output<float>("out", problem.out_shape()));

  const Update update{out, a, b, {alpha, beta, c}};
  launch_update(tik, update);
  expect(tik, update);
}

TIKSIM_KERNEL(gemm_grad, tik) {
  tik.summary("the gradients of op(a) x op(b), added to those that have gathered so far");
  tik.remedies({});  // No parameter changes the schedule.
  const Problem problem = declare_gemm(tik);
  const float kept = declare_accumulation(tik);
  require_instructions(tik);

  const Matrix a = problem.as_a(tik.input<half>("a", problem.a_shape()));
  const Matrix b = problem.as_b(tik.input<half>("b", problem.b_shape()));
  const Matrix grad_out = row_major(tik.input<half>("grad_out", problem.out_shape()));
  const Matrix a_init = problem.as_a(tik.input<float>("grad_a_init", problem.a_shape()));
  const Matrix b_init = problem.as_b(tik.input<float>("grad_b_init", problem.b_shape()));
  const Matrix grad_a = problem.as_a(tik.output<float>("grad_a", problem.a_shape()));
  const Matrix grad_b = problem.as_b(tik.output<float>("grad_b", problem.b_shape()));

  const Update for_a{grad_a, grad_out, b.t(), {1, kept, a_init}};
  const Update for_b{grad_b, a.t(), grad_out, {1, kept, b_init}};
  for (const Update& update : {for_a, for_b}) require_update(tik, update);
  launch_update(tik, for_a);
  launch_update(tik, for_b);
  expect(tik, for_a);
  expect(tik, for_b);
}

}  // namespace tiksim::gemm
