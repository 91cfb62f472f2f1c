// A sweep's CSV file. Every line stands alone, so the same format serves to resume and to merge.
#pragma once

#include <string>
#include <vector>

#include "tiksim/sweep.hpp"

namespace tiksim {

inline constexpr Index kSweepVersion = 1;
inline constexpr Index kMaxSweepFileBytes = Index{512} << 20;

std::string csv_header(const SweepTable& table);
std::string csv_line(const SweepTable& table, const SweepRow& row);

/// Throws RequestError, which names `file` and the line.
SweepTable parse_sweep_csv(std::string_view text, const std::string& file);

}  // namespace tiksim
