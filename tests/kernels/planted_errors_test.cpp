// A small error in one element must fail each library kernel's own reference.
#include <cmath>

#include "device/compare.hpp"
#include "kernels/running.hpp"

namespace tiksim::test {
namespace {

/// The mismatches once one element of typical size is off by 1%, or by 1 if it is an integer.
Index mismatches_with_error(const Array& right, const Tolerance& tolerance) {
  const std::vector<double> values = right.to_doubles();
  std::vector<double> by_size = values;
  std::ranges::sort(by_size, {}, [](double value) { return std::abs(value); });
  const double value = by_size[by_size.size() * 3 / 4];
  Array wrong = right;
  wrong.set(std::ranges::find(values, value) - values.begin(),
            is_float(right.dtype()) && value != 0 ? value * 1.01 : value - std::copysign(1, value));
  return compare("y", wrong, values, tolerance, "").mismatches;
}

TEST(PlantedError, IsCaughtByEveryKernelsTolerance) {
  const Params product{{"m", Index{48}}, {"n", Index{64}}, {"k", Index{512}}};
  const Params heads{{"heads", Index{1}}, {"seq", Index{512}}, {"dim", Index{32}}};
  const std::map<std::string, Params> kernels{{"affine", product},
                                              {"affine_grad", product},
                                              {"gemm", product},
                                              {"gemm_grad", product},
                                              {"matmul", product},
                                              {"bcsr_linear", product},
                                              {"dds_grad", heads},
                                              {"dds_matmul", heads},
                                              {"dsd_grad", heads},
                                              {"dsd_matmul", heads},
                                              {"sparse_attention", heads},
                                              {"conv2d", {{"h", Index{8}}, {"w", Index{8}}}},
                                              {"mbconv", {{"h", Index{8}}, {"w", Index{8}}}},
                                              {"elementwise", {{"n", Index{1000}}}},
                                              {"softmax", {{"rows", Index{4}}}},
                                              {"quant_matmul", {}}};
  for (const auto& [kernel, params] : kernels) {
    const Result result = run_verified(kernel, "910b3", params);
    for (const Comparison& comparison : result.report.comparisons) {
      EXPECT_EQ(
          mismatches_with_error(result.outputs.at(comparison.tensor), comparison.tolerance.value()),
          1)
          << kernel << ": " << comparison.tensor;
    }
  }
}

TEST(PlantedError, OneValueRowLostAmongThousandsIsCaught) {
  const Params params{{"heads", Index{1}},
                      {"seq", Index{4096}},
                      {"dim", Index{32}},
                      {"pattern", std::string("causal")}};
  Array v(DType::f16, {1, 1, 4096, 32});
  Random(1).fill(v);
  RunOptions options{.params = params, .inputs = {{"v", v}}, .verify = false};
  const Array right = run(find_kernel("sparse_attention"), options).outputs.at("y");

  for (Index i = 0; i < 32; ++i) v.set(4000 * 32 + i, 0);
  options.inputs["v"] = v;
  options.expect["y"] = right;
  EXPECT_EQ(run(find_kernel("sparse_attention"), options).report.verified, false);
}

}  // namespace
}  // namespace tiksim::test
