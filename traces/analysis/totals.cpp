#include "analysis/totals.hpp"

#include "timing/tally.hpp"

namespace tiksim::trace {

Total Total::of(const Instruction& instruction) {
  const StepRow& row = instruction.row;
  const Form& form = *instruction.form;
  return {1,          row.issuing, row.busy,   row.stall, row.bank_conflicts, row.contended,
          form.bytes, form.macs,   form.lanes, row.memory};
}

Total& Total::operator+=(const Total& more) {
  count += more.count;
  issuing += more.issuing;
  busy += more.busy;
  stall += more.stall;
  bank_conflicts += more.bank_conflicts;
  contended += more.contended;
  bytes += more.bytes;
  macs += more.macs;
  lanes += more.lanes;
  timing::add_to(memory, more.memory);
  return *this;
}

std::vector<FormTotal> totals_by_form(const Trace& trace, const Filter& filter) {
  std::vector<FormTotal> totals;
  std::unordered_map<const Form*, std::size_t> places;
  trace.for_each(filter, [&](const Instruction& instruction) {
    const auto [place, is_new] = places.try_emplace(instruction.form, totals.size());
    if (is_new) totals.push_back({instruction.form, {}});
    totals[place->second].total += Total::of(instruction);
  });
  return totals;
}

std::map<SourceLine, Total> totals_by_line(const std::vector<FormTotal>& forms) {
  std::map<SourceLine, Total> lines;
  for (const auto& [form, total] : forms) lines[line_of(*form)] += total;
  return lines;
}

}  // namespace tiksim::trace
