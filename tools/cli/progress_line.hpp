#pragma once

#include <chrono>
#include <string>

#include "tiksim/memory/index.hpp"

namespace tiksim::cli {

/// A bar on standard error, if that is a terminal and the work lasts. It leaves no trace.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  /// Draws "3 of 40 blocks", then `remark`.
  void show(Index done, Index total, std::string_view noun, const std::string& remark = {});
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  Clock::time_point next_drawing_ = start_ + std::chrono::milliseconds(500);
  bool visible_ = false;
};

}  // namespace tiksim::cli
