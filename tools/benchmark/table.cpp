#include "table.hpp"

#include <fmt/format.h>

namespace tiksim::benchmark {

Table::Table() {
  fmt::print("| {:<60} | {:>18} | {:>10} | {:>11} | Met |\n", "Run", "Measured", "Result",
             "Target");
  fmt::print("|{0:-<62}|{0:->19}:|{0:->11}:|{0:->12}:|-----|\n", "");
}

void Table::row(std::string_view name, std::string_view measured, std::string_view result,
                std::string_view target, bool met) {
  fmt::print("| {:<60} | {:>18} | {:>10} | {:>11} | {:<3} |\n", name, measured, result, target,
             met ? "yes" : "NO");
  std::fflush(stdout);
  all_met_ = all_met_ && met;
}

void Table::ratio_at_most(std::string_view name, double seconds, double base_seconds, double most) {
  row(name, fmt::format("{:.3f} / {:.3f} s", seconds, base_seconds),
      fmt::format("{:.2f} x", seconds / base_seconds), fmt::format("<= {} x", most),
      seconds <= most * base_seconds);
}

void Table::speedup_at_least(std::string_view name, double slow_seconds, double seconds,
                             double least) {
  row(name, fmt::format("{:.3f} / {:.3f} s", slow_seconds, seconds),
      fmt::format("{:.2f} x", slow_seconds / seconds), fmt::format(">= {} x", least),
      slow_seconds >= least * seconds);
}

void Table::memory_at_most(std::string_view name, double bytes, double most_mib) {
  row(name, "", fmt::format("{:.0f} MiB", bytes / kMiB), fmt::format("<= {} MiB", most_mib),
      bytes <= most_mib * kMiB);
}

}  // namespace tiksim::benchmark
