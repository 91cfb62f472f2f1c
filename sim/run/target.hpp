// What a scenario names: a library kernel, a file in the DSL, Ascend C, an operator project,
// or Python TIK.
#pragma once

#include "host/operator_project.hpp"
#include "tiksim/scenario.hpp"

namespace tiksim {

class Target {
 public:
  /// Compiles it, and runs none of its code. Throws RequestError.
  explicit Target(const Scenario& scenario);

  /// The same for two scenarios that compile the same code.
  static std::string key_of(const Scenario& scenario);

  /// The same, ready to run. For an operator, that takes its tiling in a child process and then a
  /// build of its kernel. Where the tiling fails, the run will say why. Python TIK is recorded and
  /// compiled here, since its program depends on the chip and the parameters. Throws RequestError.
  Target prepared(const Scenario& scenario, const RunOptions& options) const;
  /// Whether a run cannot get past an operator's host code.
  bool ends_on_the_host() const { return project_ && !ascendc_; }

  /// Empty for a library kernel.
  const std::filesystem::path& shared_object() const { return shared_object_; }

  Result run(const Scenario& scenario, const RunOptions& options) const;
  KernelDescription describe(const Scenario& scenario, const RunOptions& options) const;

 private:
  Kernel dsl_kernel(const Scenario& scenario, const RunOptions& options) const;
  KernelRun ascendc_run(const Scenario& scenario, const RunOptions& options,
                        KernelRun::Mode mode) const;
  KernelRun operator_run(const Scenario& scenario, const RunOptions& options, KernelRun::Mode mode,
                         const ascendc::KernelSource& kernel_for) const;

  std::filesystem::path shared_object_;
  std::optional<AscendBuild> ascendc_;
  std::optional<OperatorProject> project_;
  AscendBuild operators_host_;
};

}  // namespace tiksim
