// Where in the user's code a dying process was.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <filesystem>

#include "tiksim/finding.hpp"

namespace tiksim {

/// Ends a process that has run out of time, after it has recorded its stack.
inline constexpr int kTimeUpSignal = SIGALRM;

/// The stack's addresses inside one shared object, innermost first, as offsets.
struct CrashStack {
  std::array<std::uintptr_t, 32> offsets{};
  std::size_t count = 0;
};

/// From now on a fatal signal, or kTimeUpSignal, fills `stack` before it ends the process.
void record_stack_on_crash(CrashStack& stack, const std::filesystem::path& shared_object);

/// The user's own lines among them, innermost first. Empty without binutils' addr2line.
std::vector<Location> locations_of(const CrashStack& stack,
                                   const std::filesystem::path& shared_object);

}  // namespace tiksim
