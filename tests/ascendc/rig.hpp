// Compiles a few lines of Ascend C, and runs them.
#pragma once

#include <numeric>

#include "run/target.hpp"
#include "tiksim/report_format.hpp"
#include "workspace.hpp"

namespace tiksim::test {

/// The kind of each finding, with a `?` for a warning, and its lines: "race 3 5".
inline std::string findings_of(const Report& report) {
  std::string text;
  for (const Finding& finding : report.findings) {
    text += (text.empty() ? "" : "; ") + std::string(name_of(finding.kind)) +
            (finding.severity() == Severity::warning ? "?" : "");
    for (const Location& location : finding.locations) text += ' ' + std::to_string(location.line);
  }
  return text;
}

class AscendC : public InFolder {
 protected:
  static constexpr Index kLength = 8192;

  /// `x` holds 0, 1, 2 and so on, and `y` starts as zeros. `body` starts on line 1.
  Result run_entry(const std::string& body, const std::string& type = "__aicore__",
                   Index blocks = 1) {
    write("body.h", body);
    write("k.asc", headers + "using namespace AscendC;\n__global__ " + type +
                       R"( void k(__gm__ float* x, __gm__ float* y) {
      GlobalTensor<float> xGm, yGm;
      xGm.SetGlobalBuffer(x);
      yGm.SetGlobalBuffer(y);
      #include "body.h"
    })");
    Array x(DType::f32, {kLength});
    std::iota(x.as<float>().begin(), x.as<float>().end(), 0.0F);
    options.inputs = {{"x", x}, {"y", Array(DType::f32, {kLength})}};
    options.params[std::string(kBlocksParameter)] = blocks;
    const Scenario scenario{.kernel = "k.asc", .program = {.entry = "k"}};
    return Target(scenario).run(scenario, options);
  }

  static std::vector<double> first_of_y(const Result& result, Index count) {
    EXPECT_EQ(findings_of(result.report), "") << to_text(result.report);
    if (!result.outputs.contains("y")) return {};
    std::vector<double> values = result.outputs.at("y").to_doubles();
    values.resize(count);
    return values;
  }

  /// Runs `body` between a copy of x into `in` and a copy of `out`, which starts as zeros, into y.
  std::vector<double> compute(const std::string& body, Index count) {
    return first_of_y(run_entry(R"(
      LocalMemAllocator<> ub;
      auto in = ub.Alloc<float>(8192), out = ub.Alloc<float>(8192), work = ub.Alloc<float>(1024);
      DataCopy(in, xGm, 8192);
      Duplicate(out, 0.0f, 8192);
      PipeBarrier<PIPE_ALL>();)" +
                                body + R"(
      PipeBarrier<PIPE_ALL>();
      DataCopy(yGm, out, 8192);)"),
                      count);
  }

  RunOptions options;
  std::string headers = "#include \"kernel_operator.h\"\n";
};

}  // namespace tiksim::test
