#pragma once

#include <array>
#include <csignal>
#include <stdexcept>

namespace tiksim {

/// Unwinds the stack up to the outermost InterruptGuard.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

/// Holds back Ctrl-C, SIGTERM and SIGHUP until its own end, so that what was made after it is
/// finished or cleared away first.
class InterruptGuard {
 public:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};

  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard();

  /// Throws Interrupted if a signal is being held back.
  static void check();

 private:
  std::array<struct sigaction, kSignals.size()> previous_{};
};

}  // namespace tiksim
