#include "tiksim/interrupt.hpp"

#include <atomic>

namespace tiksim {
namespace {

std::atomic<int> held_signal = 0;

void hold_signal(int signal) { held_signal = signal; }

}  // namespace

InterruptGuard::InterruptGuard() {
  struct sigaction hold{};
  hold.sa_handler = hold_signal;
  hold.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &previous_[i]);
    if (previous_[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &hold, nullptr);  // As by nohup.
  }
}

InterruptGuard::~InterruptGuard() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
  if (const int signal = held_signal.exchange(0)) std::raise(signal);
}

void InterruptGuard::check() {
  if (held_signal != 0) throw Interrupted();
}

}  // namespace tiksim
