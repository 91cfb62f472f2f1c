#include "host/child.hpp"

#include <cxxabi.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <utility>

#include "host/crash_stack.hpp"
#include "tiksim/error.hpp"
#include "tiksim/interrupt.hpp"

namespace tiksim {
namespace {

constexpr int kPollMilliseconds = 100;
constexpr double kSecondsToRecordStack = 1;

RequestError cannot_start() {
  return RequestError{
      fmt::format("cannot start a process for the kernel: {}", std::strerror(errno))};
}

/// The first character says how the work ended.
std::string message_from(const std::function<std::string()>& work) {
  const auto tagged = [](Ending::How how, std::string text) {
    return text.insert(0, 1, static_cast<char>(how));
  };
  try {
    return tagged(Ending::How::returned, work());
  } catch (const RequestError& error) {
    return tagged(Ending::How::refused, error.what());
  } catch (const std::bad_alloc&) {
    return tagged(Ending::How::refused, std::string(kOutOfMemory));
  } catch (const std::exception& error) {
    return tagged(Ending::How::faulted, error.what());
  }
}

/// Memory may run out inside a destructor, which is no crash of the kernel's.
void on_uncaught_bad_alloc_set(std::atomic<bool>& flag) {
  static std::atomic<bool>* const out_of_memory = &flag;
  static const std::terminate_handler usual = std::set_terminate([] {
    const std::type_info* const type = abi::__cxa_current_exception_type();
    if (type == nullptr || *type != typeid(std::bad_alloc)) usual();
    *out_of_memory = true;
    _exit(1);
  });
}

}  // namespace

/// Memory that both processes see.
struct Child::Shared {
  std::atomic<Index> heartbeats = 0;
  std::atomic<Index> launch = 0;
  std::atomic<Index> blocks_done = 0;
  std::atomic<Index> blocks = 0;
  std::atomic<Index> instructions = 0;
  std::atomic<bool> sent_all = false;
  std::atomic<bool> out_of_memory = false;
  CrashStack crash_stack;
};

Child::Child(Task task) : task_(std::move(task)) {
  void* memory =
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  std::array<int, 2> pipe_ends{};
  if (memory == MAP_FAILED || pipe2(pipe_ends.data(), O_CLOEXEC) != 0) throw cannot_start();
  shared_ = new (memory) Shared;
  pipe_ = pipe_ends[0];
  fcntl(pipe_, F_SETFL, O_NONBLOCK);

  std::fflush(nullptr);  // Or the child would print what is buffered again.
  process_ = fork();
  if (process_ == 0) work_and_exit(pipe_ends[1]);
  close(pipe_ends[1]);
  if (process_ < 0) throw cannot_start();
}

Child::~Child() {
  if (process_ > 0) {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }
  close(pipe_);
  munmap(shared_, sizeof(Shared));
}

void Child::work_and_exit(int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int signal : InterruptGuard::kSignals) {
    if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  record_stack_on_crash(shared_->crash_stack, task_.shared_object);
  on_uncaught_bad_alloc_set(shared_->out_of_memory);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // What a kernel prints just before a crash is seen.

  const std::string message = message_from([&] {
    return task_.work([&](const Progress& progress) {
      shared_->launch = progress.launch;
      shared_->blocks_done = progress.blocks_done;
      shared_->blocks = progress.blocks;
      shared_->instructions = progress.instructions;
      ++shared_->heartbeats;
    });
  });
  std::fflush(nullptr);
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t count = write(pipe, rest.data(), rest.size());
    if (count < 0) _exit(1);
    rest.remove_prefix(count);
  }
  shared_->sent_all = true;
  _exit(0);
}

Progress Child::progress() const {
  return {shared_->launch, shared_->blocks_done, shared_->blocks, shared_->instructions};
}

/// Whether the child has closed its end.
bool Child::receive() {
  std::array<char, 16384> chunk{};
  ssize_t count = 0;
  while ((count = read(pipe_, chunk.data(), chunk.size())) > 0)
    received_.append(chunk.data(), count);
  return count == 0;
}

void Child::enforce_limits(double seconds) {
  age_ += seconds;
  const Index heartbeats = shared_->heartbeats;
  if (std::exchange(heartbeats_seen_, heartbeats) != heartbeats) last_progress_at_ = age_;

  if (!timeout_message_.empty()) {
    if (age_ - stopped_at_ > kSecondsToRecordStack) kill(process_, SIGKILL);
    return;
  }
  if (task_.timeout_seconds > 0 && age_ > task_.timeout_seconds) {
    timeout_message_ =
        fmt::format("the kernel was still running after {} s", task_.timeout_seconds);
  } else if (task_.stall_seconds > 0 && age_ - last_progress_at_ > task_.stall_seconds) {
    timeout_message_ =
        fmt::format("the kernel issued no instruction for {} s", task_.stall_seconds);
  } else {
    return;
  }
  timeout_message_ += ". Look for an endless loop, or allow more with --timeout";
  stopped_at_ = age_;
  kill(process_, kTimeUpSignal);
}

Finding Child::cause_of_death(int status) const {
  Finding finding{Kind::crash, "", locations_of(shared_->crash_stack)};
  if (!timeout_message_.empty()) {
    finding.kind = Kind::timeout;
    finding.message = timeout_message_;
  } else if (WIFEXITED(status)) {
    finding.message =
        fmt::format("the kernel ended the process with exit({})", WEXITSTATUS(status));
  } else if (WTERMSIG(status) == SIGKILL) {
    finding.message = "the kernel's process was killed, perhaps for lack of memory";
  } else {
    finding.message =
        fmt::format("the kernel crashed: {}. To debug it, run under gdb with --in-process",
                    strsignal(WTERMSIG(status)));
  }
  return finding;
}

std::optional<Ending> Child::update(double seconds) {
  int status = 0;
  if (waitpid(process_, &status, receive() ? 0 : WNOHANG) == 0) {
    enforce_limits(seconds);
    return std::nullopt;
  }
  process_ = 0;
  receive();
  InterruptGuard::check();  // Ctrl-C ends the child too, and that is no crash.
  if (shared_->out_of_memory) return Ending{Ending::How::refused, std::string(kOutOfMemory)};
  if (!shared_->sent_all) return Ending{Ending::How::died, "", cause_of_death(status)};
  return Ending{static_cast<Ending::How>(received_.at(0)), received_.substr(1)};
}

void run_children(Index count, int at_once, const std::function<std::optional<Task>(Index)>& task,
                  const std::function<void(Index, Ending)>& on_done,
                  const ProgressSink& on_progress) {
  using Clock = std::chrono::steady_clock;
  const InterruptGuard guard;
  std::map<Index, Child> running;
  for (Index next = 0; next < count || !running.empty();) {
    InterruptGuard::check();
    if (next < count && std::ssize(running) < at_once) {
      if (auto started = task(next)) running.emplace(next, std::move(*started));
      ++next;
      continue;
    }

    std::vector<pollfd> pipes;
    pipes.reserve(running.size());
    for (const auto& [index, child] : running) pipes.push_back({child.descriptor(), POLLIN, 0});
    const auto before = Clock::now();
    poll(pipes.data(), pipes.size(), kPollMilliseconds);
    // A much longer wait means that all were suspended, which must not count against the limits.
    const double seconds =
        std::min(std::chrono::duration<double>(Clock::now() - before).count(), 1.0);

    for (auto at = running.begin(); at != running.end();) {
      if (auto ending = at->second.update(seconds)) {
        const Index index = at->first;
        at = running.erase(at);
        on_done(index, std::move(*ending));
      } else {
        if (on_progress) on_progress(at->second.progress());
        ++at;
      }
    }
  }
}

}  // namespace tiksim
