// A report's figures under flat names, for baselines and budgets.
#pragma once

#include <map>
#include <string>

#include "tiksim/report.hpp"

namespace tiksim {

/// By their place in the JSON report: "cycles", "macs", "bytes.gm_to_l1", "peak_bytes.ub",
/// "instructions.mmad". Those that are 0 are left out.
using Metrics = std::map<std::string, Index>;

Metrics metrics_of(const Report& report);

/// One of `metrics_of`, or "time_us". Throws RequestError for another name.
double metric(const Report& report, const std::string& name);

/// "bytes" for "bytes.gm_to_l1".
std::string group_of(const std::string& metric);

/// Throws RequestError unless `metric` knows the name.
void require_metric(const std::string& name);

/// Throws RequestError unless `metrics_of` may hold the name, or has a group of that name.
void require_metric_or_group(const std::string& name);

}  // namespace tiksim
