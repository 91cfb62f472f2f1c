// The one way in which tiksim starts another program.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

namespace tiksim {

/// Starts a program from PATH, without a shell. `descriptors` gives, for a descriptor of the
/// program, the one of ours that it copies. Throws std::system_error.
pid_t start_program(std::vector<std::string> words, const std::map<int, int>& descriptors);

struct ProgramResult {
  bool succeeded = false;
  std::string output;
  double cpu_seconds = 0;  ///< Its own children included, as for `peak_bytes`.
  double peak_bytes = 0;
};

enum class Capture : std::uint8_t { output, output_and_errors };

/// Runs a program to its end. One that cannot start has failed, and `output` says why.
ProgramResult run_program(const std::vector<std::string>& words,
                          Capture capture = Capture::output_and_errors);

}  // namespace tiksim
