#include "tiksim/dsl/kernel.hpp"

namespace tiksim {

std::vector<Kernel>& registered_kernels() {
  static std::vector<Kernel> kernels;
  return kernels;
}

bool register_kernel(const char* name, void (*body)(Tik&)) noexcept {
  return register_kernel(name, body, Language::dsl);
}

bool register_kernel(const char* name, void (*body)(Tik&), Language language) noexcept {
  registered_kernels().push_back({name, body, language});
  return true;
}

}  // namespace tiksim
