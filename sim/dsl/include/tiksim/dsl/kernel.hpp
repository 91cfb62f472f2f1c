#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tiksim {

class Tik;

/// What a kernel's author wrote, and so the words of its findings.
enum class Language : std::uint8_t { dsl, python_tik };

struct Kernel {
  std::string name;
  std::function<void(Tik&)> body;
  Language language = Language::dsl;
};

/// Every kernel defined by TIKSIM_KERNEL so far, in the order of loading.
std::vector<Kernel>& registered_kernels();

/// Returns true, to initialise the static that TIKSIM_KERNEL declares.
bool register_kernel(const char* name, void (*body)(Tik&)) noexcept;
bool register_kernel(const char* name, void (*body)(Tik&), Language language) noexcept;

}  // namespace tiksim

/// Defines a kernel: `TIKSIM_KERNEL(axpy, tik) { ... }`
// NOLINTBEGIN(bugprone-macro-parentheses): `tik` names a parameter
#define TIKSIM_KERNEL(name, tik)                                \
  static void tiksim_kernel_##name(::tiksim::Tik& tik);         \
  [[maybe_unused]] static const bool tiksim_registered_##name = \
      ::tiksim::register_kernel(#name, &tiksim_kernel_##name);  \
  static void tiksim_kernel_##name([[maybe_unused]] ::tiksim::Tik& tik)
// NOLINTEND(bugprone-macro-parentheses)
