// Work done in a forked process, and watched from its parent.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>

#include "tiksim/run_options.hpp"

namespace tiksim {

using ProgressSink = std::function<void(const Progress&)>;

struct Task {
  /// Runs in the child, whose standard output goes to standard error.
  std::function<std::string(const ProgressSink&)> work;
  double timeout_seconds = 0;  ///< 0 for none.
  double stall_seconds = 0;    ///< The longest time without progress; 0 for any.
  /// The user's code, for the place of a crash or a hang.
  std::filesystem::path shared_object = {};
};

struct Ending {
  enum class How : char { returned = 'r', refused = 'u', faulted = 'f', died = 'd' };

  How how = How::died;
  std::string text;      ///< What `work` returned, or the message of what it threw.
  Finding finding = {};  ///< Where it died: a `crash` or a `timeout`.
};

class Child {
 public:
  explicit Child(Task task);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Kills the process if it still runs.
  ~Child();

  /// Readable when `update` has something to do.
  int descriptor() const { return pipe_; }
  Progress progress() const;

  /// Takes what the child has sent, and holds it to its limits now that `seconds` more have passed.
  /// Gives a value once the process has ended.
  std::optional<Ending> update(double seconds);

 private:
  struct Shared;

  [[noreturn]] void work_and_exit(int pipe);
  bool receive();
  void enforce_limits(double seconds);
  Finding cause_of_death(int status) const;

  Task task_;
  Shared* shared_ = nullptr;
  pid_t process_ = 0;
  int pipe_ = -1;
  std::string received_;
  double age_ = 0;
  double last_progress_at_ = 0;
  Index heartbeats_seen_ = 0;
  std::string timeout_message_;
  double stopped_at_ = 0;
};

/// Runs `task(0)` to `task(count - 1)`, `at_once` at a time. An empty task is skipped. Throws
/// Interrupted after Ctrl-C.
void run_children(Index count, int at_once, const std::function<std::optional<Task>(Index)>& task,
                  const std::function<void(Index, Ending)>& on_done,
                  const ProgressSink& on_progress = {});

}  // namespace tiksim
