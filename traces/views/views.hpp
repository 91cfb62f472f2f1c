// The views of `inspect`.
#pragma once

#include "analysis/critical_path.hpp"
#include "analysis/totals.hpp"
#include "views/printer.hpp"

namespace tiksim::trace {

/// Totals by line, and by call path too where lines call helpers.
void show_lines_and_calls(const Trace& trace, Printer& printer);
void show_instructions(const Trace& trace, const Filter& filter, Printer& printer);
void show_totals(const Trace& trace, const Filter& filter, Grouping by, Printer& printer);
void show_buffers(const Trace& trace, Filter filter, Time at, Printer& printer);
void show_timeline(const Trace& trace, const Filter& filter, Index width, Printer& printer);

/// The path summed by line, pipe and cause.
void show_path_sums(const Trace& trace, const std::vector<PathStep>& path, Printer& printer);
void show_critical_path(const Trace& trace, Printer& printer);

}  // namespace tiksim::trace
