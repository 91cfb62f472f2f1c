#pragma once

#include <filesystem>
#include <iosfwd>

#include "store/trace.hpp"

namespace tiksim::trace {

void write_html(const Trace& trace, const Filter& filter, std::ostream& out);
void write_perfetto(const Trace& trace, const Filter& filter, std::ostream& out);
void write_vcd(const Trace& trace, const Filter& filter, std::ostream& out);

/// The CSV files that `msprof op` writes on a board.
void write_msprof_metrics(const Trace& trace, const Filter& filter,
                          const std::filesystem::path& folder);
/// The files of `msprof op simulator`.
void write_msprof_simulator(const Trace& trace, const Filter& filter,
                            const std::filesystem::path& folder);

}  // namespace tiksim::trace
