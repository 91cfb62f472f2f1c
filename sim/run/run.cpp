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

/// Python TIK has the DSL's names for instructions, and its own for some fields and fixes.
const isa::Vocabulary kPythonVocabulary({
    {"repeat", "repeat_times"},
    {"dst_blk", "dst_blk_stride"},
    {"src_blk", "src_blk_stride"},
    {"src0_blk", "src0_blk_stride"},
    {"src1_blk", "src1_blk_stride"},
    {"dst_rep", "dst_rep_stride"},
    {"src_rep", "src_rep_stride"},
    {"src0_rep", "src0_rep_stride"},
    {"src1_rep", "src1_rep_stride"},
    {"away_zero", "away-zero"},
    {"to_zero", "to-zero"},
    {"pipe_barrier({})", R"(pipe_barrier("PIPE_{}"))"},
    {"set_flag({}, {}, id)", R"(set_flag("PIPE_{}", "PIPE_{}", id))"},
    {"wait_flag({}, {}, id)", R"(wait_flag("PIPE_{}", "PIPE_{}", id))"},
    {"Call set_atomic_add(Atomic::off) after the last atomic store",
     "Call set_atomic_add(0) after the last atomic store"},
    {"The first mmad into an accumulator needs .accumulate = false",
     "The first mmad into an accumulator needs is_bias=0, and the first matmul init_l1out=True"},
    {"Before atomic adds, clear the tensor or declare it with .zeroed = true",
     "Before atomic adds, clear the tensor or declare it with is_atomic_add=True"},
    {"Give its ring another copy, or raise its thread_num",
     "Declare it inside a loop with a higher thread_num"},
    {"leave it to automatic synchronisation", "drop disable_sync"},
    {"A tensor takes {.address = ...}", "The order and the sizes of tensors decide the addresses"},
});

Result run_once(const Kernel& kernel, const RunOptions& options) {
  return KernelRun(kernel.name, host_code_of(kernel), options, KernelRun::Mode::run,
                   kernel.language == Language::dsl ? isa::kDslVocabulary : kPythonVocabulary)
      .run();
}

/// TIK cannot pass a Scalar on without its value, so a program that reads a result needs the
/// values after all. A recorder cannot start again, so with one there is no first try.
Result run_python_for_timing(const Kernel& kernel, RunOptions options) {
  try {
    if (options.recorders.empty()) return run_once(kernel, options);
  } catch (const SkippedValueError&) {  // NOLINT(bugprone-empty-catch): the run below has them
  }
  options.timing_only = false;
  Result result = run_once(kernel, options);
  result.report.notes.emplace_back(
      "--timing-only is ignored, since this code may depend on the values");
  return result;
}

}  // namespace

Result run(const Kernel& kernel, const RunOptions& options) {
  try {
    return options.timing_only && kernel.language == Language::python_tik
               ? run_python_for_timing(kernel, options)
               : run_once(kernel, options);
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
