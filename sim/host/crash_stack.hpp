// Where in the user's code a dying process was.
#pragma once

#include <dlfcn.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstdint>
#include <filesystem>

#include "tiksim/finding.hpp"

namespace tiksim {

/// Ends a process that has run out of time, after it has recorded its stack.
inline constexpr int kTimeUpSignal = SIGALRM;

/// The stack's addresses inside one shared object, innermost first, as offsets.
struct CrashStack {
  /// The first address chooses the object, and those of other objects are left out.
  void add(std::uintptr_t address, const Dl_info& info);

  std::array<std::uintptr_t, 32> offsets{};
  std::size_t count = 0;
  std::array<char, PATH_MAX> object{};
};

/// From now on a fatal signal, or kTimeUpSignal, fills `stack` before it ends the process.
/// A program may have several shared objects, so each one beside `shared_object` is the user's.
void record_stack_on_crash(CrashStack& stack, const std::filesystem::path& shared_object);

/// The user's own lines among them, innermost first. Empty without binutils' addr2line.
std::vector<Location> locations_of(const CrashStack& stack, std::size_t most = 3);

}  // namespace tiksim
