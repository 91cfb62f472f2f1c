#include "tiksim/dsl/kernel.hpp"

namespace tiksim {

std::vector<Kernel>& registered_kernels() {
  static std::vector<Kernel> kernels;
  return kernels;
}

bool register_kernel(const char* name, void (*body)(Tik&)) noexcept {
  registered_kernels().push_back({name, body});
  return true;
}

}  // namespace tiksim
