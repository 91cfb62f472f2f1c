// What there is to run: the library's kernels and the built-in chips.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tiksim/chip.hpp"
#include "tiksim/report_format.hpp"

namespace tiksim {

struct KernelEntry {
  std::string name;
  std::string summary;
  std::vector<std::string> chips;  ///< Those that take the kernel's defaults.
  /// For a kernel with a `dtype` parameter, the chips that take each value.
  std::map<DType, std::vector<std::string>> dtypes;
};

struct Catalogue {
  std::vector<KernelEntry> kernels;
  std::vector<Chip> chips;
};

/// Asks every registered kernel about every built-in chip.
Catalogue catalogue();

std::string to_text(const Catalogue& catalogue, Palette palette = {});
std::string to_text(const KernelDescription& kernel, Palette palette = {});
std::string to_text(const Chip& chip, Palette palette = {});

std::string to_json(const Catalogue& catalogue);
std::string to_json(const Chip& chip);

}  // namespace tiksim
