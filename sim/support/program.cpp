#include "support/program.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <system_error>

namespace tiksim {

pid_t start_program(std::vector<std::string> words, const std::map<int, int>& descriptors) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [its, ours] : descriptors) posix_spawn_file_actions_adddup2(&actions, ours, its);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(),
                            fmt::format("cannot start '{}'", words[0]));
  }
  return child;
}

ProgramResult run_program(const std::vector<std::string>& words, Capture capture) {
  std::array<int, 2> pipe_ends{};
  if (pipe2(pipe_ends.data(), O_CLOEXEC) != 0) return {false, std::strerror(errno)};
  std::map<int, int> descriptors{{STDOUT_FILENO, pipe_ends[1]}};
  if (capture == Capture::output_and_errors) descriptors[STDERR_FILENO] = pipe_ends[1];

  ProgramResult result;
  pid_t child = 0;
  try {
    child = start_program(words, descriptors);
  } catch (const std::system_error& error) {
    result.output = error.what();
  }
  close(pipe_ends[1]);
  std::array<char, 4096> chunk{};
  for (ssize_t count = 0; (count = read(pipe_ends[0], chunk.data(), chunk.size())) > 0;) {
    result.output.append(chunk.data(), count);
  }
  close(pipe_ends[0]);

  int status = 0;
  rusage usage{};
  result.succeeded = child != 0 && wait4(child, &status, 0, &usage) == child && status == 0;
  const auto seconds = [](timeval time) { return time.tv_sec + time.tv_usec * 1e-6; };
  result.cpu_seconds = seconds(usage.ru_utime) + seconds(usage.ru_stime);
  result.peak_bytes = 1024.0 * usage.ru_maxrss;
  return result;
}

}  // namespace tiksim
