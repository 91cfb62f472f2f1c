// What a scenario names: a library kernel, a file in the DSL, or Ascend C.
#pragma once

#include "host/ascendc_build.hpp"
#include "tiksim/scenario.hpp"

namespace tiksim {

class Target {
 public:
  /// Compiles it, and runs none of its code. Throws RequestError.
  explicit Target(const Scenario& scenario);

  /// The same for two scenarios that compile the same code.
  static std::string key_of(const Scenario& scenario);

  /// Empty for a library kernel.
  const std::filesystem::path& shared_object() const { return shared_object_; }

  Result run(const Scenario& scenario, const RunOptions& options) const;
  KernelDescription describe(const Scenario& scenario, const RunOptions& options) const;

 private:
  Kernel dsl_kernel(const Scenario& scenario) const;

  std::filesystem::path shared_object_;
  std::optional<AscendBuild> ascendc_;
};

}  // namespace tiksim
