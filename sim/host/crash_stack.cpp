#include "host/crash_stack.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "host/installation.hpp"
#include "support/program.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace {

constexpr int kMaxFrames = 256;

CrashStack* stack_to_fill = nullptr;
std::string_view users_folder;

_Unwind_Reason_Code note_frame(_Unwind_Context* context, void* frames_seen) {
  int exact = 0;
  std::uintptr_t address = _Unwind_GetIPInfo(context, &exact);
  if (exact == 0) --address;  // A return address lies after its call.
  Dl_info info{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as integers
  if (dladdr(reinterpret_cast<void*>(address), &info) != 0 && !users_folder.empty() &&
      std::string_view(info.dli_fname).starts_with(users_folder)) {
    stack_to_fill->add(address, info);
  }
  const bool full = stack_to_fill->count == stack_to_fill->offsets.size();
  return full || ++*static_cast<int*>(frames_seen) == kMaxFrames ? _URC_END_OF_STACK
                                                                 : _URC_NO_REASON;
}

void on_fatal_signal(int signal) {
  static std::atomic_flag entered;
  int frames_seen = 0;
  if (!entered.test_and_set()) _Unwind_Backtrace(note_frame, &frames_seen);
  std::raise(signal);  // The handler has been reset, so this ends the process.
}

}  // namespace

void CrashStack::add(std::uintptr_t address, const Dl_info& info) {
  if (count == 0) std::string_view(info.dli_fname).copy(object.data(), object.size() - 1);
  if (count < offsets.size() && std::strcmp(info.dli_fname, object.data()) == 0)
    offsets[count++] = address - reinterpret_cast<std::uintptr_t>(info.dli_fbase);
}

void record_stack_on_crash(CrashStack& stack, const std::filesystem::path& shared_object) {
  stack_to_fill = &stack;
  const std::string_view path = shared_object.native();
  users_folder = path.substr(0, path.rfind('/') + 1);

  static std::array<char, 1 << 17> spare_stack;  // For a kernel that has overflowed its own.
  const stack_t spare{.ss_sp = spare_stack.data(), .ss_flags = 0, .ss_size = spare_stack.size()};
  sigaltstack(&spare, nullptr);

  struct sigaction action{};
  action.sa_handler = on_fatal_signal;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, kTimeUpSignal}) {
    sigaction(signal, &action, nullptr);
  }
}

std::vector<Location> locations_of(const CrashStack& stack, std::size_t most) {
  const std::size_t count = std::min(stack.count, stack.offsets.size());
  if (count == 0) return {};
  std::vector<std::string> command{"addr2line", "--inlines", "-e", stack.object.data()};
  for (std::size_t i = 0; i < count; ++i) command.push_back(fmt::format("{:#x}", stack.offsets[i]));

  std::vector<std::filesystem::path> not_users = header_folders();
  not_users.emplace_back("/usr/include");
  not_users.emplace_back("/usr/lib");
  std::vector<Location> locations;
  for (const std::string& place : split(run_program(command).output, '\n')) {
    const std::size_t colon = place.rfind(':');
    const std::string file = std::filesystem::path(place.substr(0, colon)).lexically_normal();
    const int line = static_cast<int>(std::strtol(place.c_str() + (colon + 1), nullptr, 10));
    const auto holds_file = [&](const auto& folder) {
      return file.starts_with((folder / "").string());
    };
    const auto repeats = [&](const Location& seen) {
      return seen.file == file && seen.line == line;
    };
    // The precompiled prelude names our headers by where they were built.
    if (line <= 0 || file.find("/include/tiksim/") != std::string::npos ||
        std::ranges::any_of(not_users, holds_file) || std::ranges::any_of(locations, repeats)) {
      continue;
    }
    locations.push_back(
        {.file = file, .line = line, .label = locations.empty() ? "was here" : "called from here"});
    if (locations.size() == most) break;
  }
  return locations;
}

}  // namespace tiksim
