#pragma once

#include <string>
#include <vector>

namespace tiksim {

struct ProgramResult {
  bool succeeded = false;
  std::string output;  ///< Standard output and standard error together.
};

/// Runs a program from PATH, without a shell. One that cannot start has failed, and `output` says
/// why.
ProgramResult run_program(std::vector<std::string> words);

}  // namespace tiksim
