// The baseline: one thread of OpenBLAS.
#pragma once

#include <string>

namespace tiksim::benchmark {

struct SgemmRate {
  std::string kernel;  ///< As OPENBLAS_CORETYPE names it.
  double macs_per_second = 0;
};

/// Prints the kernel that this process loaded, and its rate. OpenBLAS chooses a kernel once, as it
/// is loaded, so each needs a process: `program --sgemm SIZE`.
void print_sgemm_rate(int size);

/// The fastest kernel that this CPU can run. OpenBLAS's own choice may be a slow one on a CPU that
/// is newer than the library.
std::string best_sgemm_kernel(const std::string& program);

SgemmRate measure_sgemm(const std::string& program, const std::string& kernel, int size);

}  // namespace tiksim::benchmark
