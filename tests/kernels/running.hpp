// Runs a library kernel, and says what went wrong in a form that can be typed again.
#pragma once

#include <gmock/gmock.h>

#include "tiksim/dsl/random.hpp"
#include "tiksim/run.hpp"

namespace tiksim::test {

using Params = std::map<std::string, ParamValue>;
using Inputs = std::map<std::string, TensorSource>;

inline std::string command_for(const std::string& kernel, const std::string& chip,
                               const Params& params) {
  std::string command = "tiksim run " + kernel + " --chip " + chip;
  for (const auto& [name, value] : params) command += " -p " + name + "=" + to_string(value);
  return command;
}

/// Expects no finding of any kind, and a match with the host reference.
inline Result run_verified(const Kernel& kernel, const std::string& chip, const Params& params = {},
                           const Inputs& inputs = {}) {
  SCOPED_TRACE(command_for(kernel.name, chip, params));
  Result result = run(kernel, {.chip = load_chip(chip), .params = params, .inputs = inputs});
  for (const Finding& finding : result.report.findings) ADD_FAILURE() << finding.message;
  EXPECT_THAT(result.report.notes,
              testing::Each(testing::Not(testing::HasSubstr("B of UB, which"))));
  EXPECT_EQ(result.report.verified, true);
  return result;
}

inline Result run_verified(const std::string& kernel, const std::string& chip,
                           const Params& params = {}, const Inputs& inputs = {}) {
  return run_verified(find_kernel(kernel), chip, params, inputs);
}

/// Without values. Expects no finding.
inline Report run_timed(const std::string& kernel, const std::string& chip,
                        const Params& params = {}) {
  SCOPED_TRACE(command_for(kernel, chip, params));
  Report report =
      run(find_kernel(kernel), {.chip = load_chip(chip), .params = params, .timing_only = true})
          .report;
  for (const Finding& finding : report.findings) ADD_FAILURE() << finding.message;
  return report;
}

inline double time_us(const std::string& kernel, const std::string& chip,
                      const Params& params = {}) {
  return run_timed(kernel, chip, params).timing.value().time_us;
}

/// Why the request is refused; empty if it is not.
inline std::string refusal(const std::string& kernel, const std::string& chip,
                           const Params& params) {
  try {
    describe(find_kernel(kernel), {.chip = load_chip(chip), .params = params});
  } catch (const RequestError& error) {
    return error.what();
  }
  return {};
}

/// One of the kernel's own figures, as it is printed.
inline std::string figure(const Report& report, const std::string& name) {
  for (const auto& [key, value] : report.figures) {
    if (key == name) return to_string(value);
  }
  return {};
}

inline Array array_of(DType type, const Shape& shape, const std::vector<double>& values) {
  return Array::from_doubles(type, shape, values);
}

template <class T>
T one_of(Random& random, const std::vector<T>& choices) {
  return choices[random.integer(0, std::ssize(choices) - 1)];
}

}  // namespace tiksim::test
