#pragma once

#include "store/trace.hpp"

namespace tiksim::trace {

/// Sums over instructions, and so over cores.
struct Total {
  Index count = 0;
  Index issuing = 0;
  Index busy = 0;
  Index stall = 0;
  Index bank_conflicts = 0;
  Index contended = 0;
  Index bytes = 0;
  Index macs = 0;
  Index lanes = 0;
  MemoryTraffic memory;

  static Total of(const Instruction& instruction);
  Total& operator+=(const Total& more);
  /// On the instructions' own pipes, and on the scalar unit that issues them.
  Index cycles() const { return busy + issuing; }
};

struct FormTotal {
  const Form* form = nullptr;
  Total total;
};

/// In the order in which the forms first appear.
std::vector<FormTotal> totals_by_form(const Trace& trace, const Filter& filter = {});

/// The kernel's own line.
inline SourceLine line_of(const Form& form) { return {form.location->file, form.location->line}; }

std::map<SourceLine, Total> totals_by_line(const std::vector<FormTotal>& forms);

/// Calls `visit(pipe, begin, end)` for the cycles in which an instruction keeps a pipe busy: the
/// scalar unit while it is issued, and then its own.
template <class Visit>
void for_each_busy_span(const Instruction& instruction, const Visit& visit) {
  const StepRow& row = instruction.row;
  if (row.issuing > 0) visit(Pipe::S, row.issue - row.issuing, row.issue);
  if (row.busy > 0) visit(instruction.form->pipe, instruction.busy_from(), row.end);
}

}  // namespace tiksim::trace
