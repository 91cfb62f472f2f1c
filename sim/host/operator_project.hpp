// The files of an operator project: a definition and a tiling function under op_host, and a kernel
// under op_kernel.
#pragma once

#include "ascendc/operator/operator_run.hpp"
#include "host/ascendc_build.hpp"

namespace tiksim {

class OperatorProject {
 public:
  /// Of `given`, `entry` chooses among several operators, and `files` are more host code. Throws
  /// RequestError.
  OperatorProject(const std::filesystem::path& folder, AscendSources given);

  const std::string& type() const { return type_; }
  AscendSources host_sources() const;
  /// Throws RequestError.
  AscendSources kernel_sources(const ascendc::KernelSettings& settings) const;
  /// Empty where the project's build files do not say.
  std::optional<bool> auto_sync() const;

 private:
  std::filesystem::path folder_;
  AscendSources given_;
  std::string type_;
  std::filesystem::path definition_;
  std::vector<std::filesystem::path> other_definitions_;
};

/// Every source and header of the project's two folders.
std::vector<std::filesystem::path> files_of_project(const std::filesystem::path& folder);

}  // namespace tiksim
