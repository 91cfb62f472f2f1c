#pragma once

#include <string>

namespace tiksim::exec {

/// For a `catch (...)` round a kernel's code: words what the kernel threw, to follow "threw".
/// Rethrows what is the simulator's own, and only passes through that code.
std::string describe_kernel_exception();

}  // namespace tiksim::exec
