#include "progress_line.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <utility>

#include "tiksim/text.hpp"

namespace tiksim::cli {

constexpr const char* kEraseLine = "\r\033[K";

void ProgressLine::show(Index done, Index total, std::string_view noun, const std::string& remark) {
  const auto now = Clock::now();
  if (now < next_drawing_) return;
  next_drawing_ = now + std::chrono::milliseconds(100);
  visible_ = isatty(STDERR_FILENO) == 1;
  if (!visible_) return;
  const double fraction = total > 0 ? static_cast<double>(done) / static_cast<double>(total) : 0;
  fmt::print(stderr, "{}{} {} of {}{}{}, {:.0f} s", kEraseLine, bar(fraction, 16),
             with_commas(done), counted(total, noun), remark.empty() ? "" : ", ", remark,
             std::chrono::duration<double>(now - start_).count());
}

void ProgressLine::clear() {
  if (std::exchange(visible_, false)) std::fputs(kEraseLine, stderr);
}

}  // namespace tiksim::cli
