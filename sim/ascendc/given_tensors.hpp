// The types and shapes that a request gives its tensors, for a kernel that declares none itself.
#pragma once

#include "device/kernel_run.hpp"

namespace tiksim::ascendc {

/// From "f16:8x1024". An extent in capitals, as in "f16:8xN", is a parameter. `type` gets the first
/// word, and is then the caller's to read. Throws RequestError.
StoredArray parse_tensor(KernelRun& run, const std::string& name, const std::string& text,
                         std::string* type = nullptr);

/// Gives each tensor that was declared as in-out the role that the run has shown, and leaves the
/// results ready to be compared.
void settle_roles(KernelRun& run,
                  const std::vector<std::pair<exec::GmTensor*, TensorRole>>& tensors);

}  // namespace tiksim::ascendc
