// Runs a kernel in the caller's process.
#pragma once

#include "tiksim/dsl/kernel.hpp"
#include "tiksim/error.hpp"
#include "tiksim/run_options.hpp"

namespace tiksim {

/// A wrong kernel gives findings; one that throws gives `crash`. A wrong request throws
/// RequestError.
Result run(const Kernel& kernel, const RunOptions& options = {});

/// Goes through the kernel's declarations without launching. Throws RequestError as `run` does.
KernelDescription describe(const Kernel& kernel, const RunOptions& options = {});

/// A program's own kernel hides a library kernel of the same name. Throws RequestError.
Kernel find_kernel(std::string_view name);

}  // namespace tiksim
