#include "progress_line.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "tiksim/text.hpp"

namespace tiksim::cli {

constexpr const char* kEraseLine = "\r\033[K";

void ProgressLine::show(double fraction, const std::string& label) {
  const auto now = Clock::now();
  if (now < next_drawing_) return;
  next_drawing_ = now + std::chrono::milliseconds(100);
  visible_ = isatty(STDERR_FILENO) == 1;
  if (!visible_) return;
  fmt::print(stderr, "{}{} {}, {:.0f} s", kEraseLine, bar(fraction, 16), label,
             std::chrono::duration<double>(now - start_).count());
}

void ProgressLine::clear() {
  if (std::exchange(visible_, false)) std::fputs(kEraseLine, stderr);
}

}  // namespace tiksim::cli
