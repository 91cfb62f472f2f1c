// One call of an operator. Its kernel is built for the types and the tiling key, which only its
// host code can tell. So the host code first runs alone, and then again before the launch.
#pragma once

#include "ascendc/module.hpp"
#include "device/kernel_run.hpp"

namespace tiksim::ascendc {

struct OperatorRequest {
  std::string type;
  std::map<std::string, std::string> tensors;  ///< The texts of --tensor.
};

/// What the build of the kernel needs to know.
struct KernelSettings {
  std::string file;   ///< As the definition names it, without an extension; or empty.
  std::string entry;  ///< The same.
  std::uint64_t key = 0;
  std::string preamble;  ///< Macros and structs.
};

/// Gives the loaded kernel, or null to stop after the tiling.
using KernelSource = std::function<const Module*(const KernelSettings&)>;

void run_operator(KernelRun& run, const Module& host, const OperatorRequest& request,
                  const KernelSource& kernel_for);

}  // namespace tiksim::ascendc
