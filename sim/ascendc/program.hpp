// The two ways to run Ascend C: as a whole program, or one entry of it.
#pragma once

#include "ascendc/module.hpp"
#include "device/kernel_run.hpp"

namespace tiksim::ascendc {

extern const isa::Vocabulary kVocabulary;

/// Calls `main`. `arguments` start with the program's name.
void run_main(KernelRun& run, const Module& module, std::vector<std::string> arguments);

/// Launches one `__global__` function with the run's parameters and tensors. `tensors` gives a type
/// and a shape, such as "f16:8x1024", for those that no file describes.
void run_entry(KernelRun& run, const Module& module, const std::string& entry,
               const std::map<std::string, std::string>& tensors);

}  // namespace tiksim::ascendc
