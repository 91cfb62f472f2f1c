// The benchmark's results, printed as a Markdown table while they come in.
#pragma once

#include <string_view>

namespace tiksim::benchmark {

class Table {
 public:
  /// Prints the head.
  Table();

  void row(std::string_view name, std::string_view measured, std::string_view result,
           std::string_view target, bool met);
  void ratio_at_most(std::string_view name, double seconds, double base_seconds, double most);
  void speedup_at_least(std::string_view name, double slow_seconds, double seconds, double least);
  void memory_at_most(std::string_view name, double bytes, double most_mib);

  bool all_met() const { return all_met_; }

 private:
  bool all_met_ = true;
};

constexpr double kMiB = 1 << 20;

}  // namespace tiksim::benchmark
