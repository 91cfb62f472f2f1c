#include "sgemm.hpp"

#include <cblas.h>
#include <fmt/format.h>

#include <cmath>
#include <ctime>
#include <sstream>
#include <tuple>

#include "process.hpp"

namespace tiksim::benchmark {

void print_sgemm_rate(int size) {
  std::vector<float> a(static_cast<std::size_t>(size) * size);
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = static_cast<float>(i % 251) / 125 - 1;
  const std::vector<float> b(a.rbegin(), a.rend());
  std::vector<float> c(a.size());
  const auto multiply = [&](int depth) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, size, size, depth, 1, a.data(), size,
                b.data(), size, 0, c.data(), size);
  };
  multiply(size / 8);  // So that its buffers are mapped.
  const std::clock_t start = std::clock();
  multiply(size);
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  fmt::print("{} {}\n", openblas_get_corename(), std::pow(size, 3) / seconds);
}

SgemmRate measure_sgemm(const std::string& program, const std::string& kernel, int size) {
  std::vector<std::string> command{"env", "-u", "OPENBLAS_CORETYPE", "OPENBLAS_NUM_THREADS=1"};
  if (!kernel.empty()) command.push_back("OPENBLAS_CORETYPE=" + kernel);
  command.insert(command.end(), {program, "--sgemm", std::to_string(size)});
  SgemmRate rate;
  std::istringstream(run_process(command).output) >> rate.kernel >> rate.macs_per_second;
  return rate;
}

std::string best_sgemm_kernel(const std::string& program) {
  std::vector<std::string> kernels{""};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    kernels.insert(kernels.end(), {"Haswell", "Zen"});
  }
  if (__builtin_cpu_supports("avx512vl")) kernels.emplace_back("SkylakeX");
#endif
  std::string best;
  double best_rate = 0;
  for (const std::string& kernel : kernels) {
    const double rate = measure_sgemm(program, kernel, 2048).macs_per_second;
    if (rate > best_rate) std::tie(best, best_rate) = std::pair(kernel, rate);
  }
  return best;
}

}  // namespace tiksim::benchmark
