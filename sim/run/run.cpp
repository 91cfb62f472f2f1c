#include "tiksim/run.hpp"

#include <algorithm>

#include "device/kernel_run.hpp"
#include "tiksim/dsl/tik.hpp"

namespace tiksim {
namespace {

KernelRun::HostCode host_code_of(const Kernel& kernel) {
  return [&kernel](KernelRun& run) {
    Tik tik(run);
    kernel.body(tik);
  };
}

}  // namespace

Result run(const Kernel& kernel, const RunOptions& options) {
  try {
    return KernelRun(kernel.name, host_code_of(kernel), options, KernelRun::Mode::run).run();
  } catch (const std::bad_alloc&) {
    throw RequestError(
        "the host has too little memory for this run. Use a smaller shape, or --timing-only");
  }
}

KernelDescription describe(const Kernel& kernel, const RunOptions& options) {
  return KernelRun(kernel.name, host_code_of(kernel), options, KernelRun::Mode::describe)
      .describe();
}

Kernel find_kernel(std::string_view name) {
  const std::vector<Kernel>& kernels = registered_kernels();
  const auto found = std::ranges::find(kernels.rbegin(), kernels.rend(), name, &Kernel::name);
  if (found != kernels.rend()) return *found;
  std::vector<std::string> names(kernels.size());
  std::ranges::transform(kernels, names.begin(), &Kernel::name);
  std::ranges::sort(names);
  throw RequestError(unknown_name_message("kernel", name, names));
}

}  // namespace tiksim
