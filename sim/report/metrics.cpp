#include "tiksim/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tiksim/error.hpp"

namespace tiksim {
namespace {

Metrics metrics_with_zeros(const Report& report) {
  Metrics metrics{{"cycles", report.timing ? report.timing->cycles : 0}, {"macs", report.macs}};
  for (const auto& [path, bytes] : report.bytes) metrics["bytes." + key_of(path)] = bytes;
  for (const auto& [op, count] : report.instructions) {
    metrics[fmt::format("instructions.{}", name_of(op))] = count;
  }
  for (const Buffer buffer : kBuffers) {
    if (buffer == Buffer::GM || buffer == Buffer::CMP) continue;
    metrics[fmt::format("peak_bytes.{}", key_of(buffer))] = report.buffers[buffer].peak_bytes;
  }
  return metrics;
}

/// Accepts any report's metrics, and `others`.
void require_known(const std::string& name, std::vector<std::string> others) {
  Report any;
  for (const Op op : kOps) any.instructions[op] = 0;
  for (const Buffer from : kBuffers) {
    for (const Buffer to : kBuffers) any.bytes[{from, to}] = 0;
  }
  const Metrics known = metrics_with_zeros(any);
  if (known.contains(name) || std::ranges::find(others, name) != others.end()) return;

  // Listing all of them would hide the answer, so each group shows one unless it was asked for.
  const std::string group = group_of(name);
  for (const auto& [key, zero] : known) {
    const bool example = key == "bytes.gm_to_l1" || key == "peak_bytes.ub" ||
                         key == "instructions.mmad" || key == group_of(key);
    if (example || group_of(key) == group) others.push_back(key);
  }
  throw RequestError(unknown_name_message("metric", name, others));
}

}  // namespace

Metrics metrics_of(const Report& report) {
  Metrics metrics = metrics_with_zeros(report);
  std::erase_if(metrics, [](const auto& entry) { return entry.second == 0; });
  return metrics;
}

double metric(const Report& report, const std::string& name) {
  require_metric(name);
  if (name == "time_us") return report.timing ? report.timing->time_us : 0;
  return static_cast<double>(metrics_with_zeros(report)[name]);
}

std::string group_of(const std::string& metric) { return metric.substr(0, metric.find('.')); }

void require_metric(const std::string& name) { require_known(name, {"time_us"}); }

void require_metric_or_group(const std::string& name) {
  require_known(name, {"bytes", "instructions", "peak_bytes"});
}

}  // namespace tiksim
