// Totals by line, call path, instruction, tensor, path, pipe or core.
#include <fmt/format.h>

#include <set>
#include <utility>

#include "tiksim/error.hpp"
#include "views/call.hpp"
#include "views/views.hpp"

namespace tiksim::trace {
namespace {

using Style = Column::Style;

constexpr std::array<std::string_view, 7> kGroupings{"line", "call", "instruction", "tensor",
                                                     "path", "pipe", "core"};

/// A table whose rows have the usual figures between columns of their own.
class TotalsTable {
 public:
  TotalsTable(Printer& printer, std::string_view key, std::string_view by,
              std::vector<Column> columns, const std::vector<Column>& trailing = {})
      : printer_(printer) {
    columns.insert(columns.end(), {{"count", "count"},
                                   {"cycles", "cycles"},
                                   {"share", "share", Style::share},
                                   {"busy", ""},
                                   {"issuing", ""},
                                   {"stall", "stall", Style::amount},
                                   {"bank_conflicts", "conflicts", Style::amount},
                                   {"contended", ""},
                                   {"bytes", "bytes", Style::amount},
                                   {"hbm_read_bytes", ""},
                                   {"hbm_write_bytes", ""},
                                   {"macs", ""}});
    columns.insert(columns.end(), trailing.begin(), trailing.end());
    printer.begin_table(key, fmt::format("By {}, summed over pipes and cores", by),
                        std::move(columns));
  }

  /// `leading` and `trailing` give a key's cells.
  template <class Key, class Leading, class Trailing>
  void print(const std::map<Key, Total>& totals, const Leading& leading, const Trailing& trailing) {
    Index whole = 0;
    for (const auto& [key, total] : totals) whole += total.cycles();
    for (const auto& [key, total] : largest_first(totals, &Total::cycles)) {
      row(leading(key), total, whole, trailing(key));
    }
    printer_.end_table();
  }

  template <class Key, class Leading>
  void print(const std::map<Key, Total>& totals, const Leading& leading) {
    print(totals, leading, [](const Key&) { return std::vector<Cell>(); });
  }

 private:
  void row(std::vector<Cell> cells, const Total& total, Index whole,
           const std::vector<Cell>& trailing) {
    cells.insert(cells.end(),
                 {total.count, total.cycles(), fraction(total.cycles(), whole), total.busy,
                  total.issuing, total.stall, total.bank_conflicts, total.contended, total.bytes,
                  total.memory.hbm_read_bytes, total.memory.hbm_write_bytes, total.macs});
    cells.insert(cells.end(), trailing.begin(), trailing.end());
    printer_.row(cells);
  }

  Printer& printer_;
};

using Cells = std::vector<Cell>;

void show_lines(const Trace& trace, const std::vector<FormTotal>& forms, Printer& printer) {
  TotalsTable(printer, "lines", "line", {{"file", ""}, {"line", ""}, {"", "line", Style::words}},
              {{"source", ""}, {"", "source", Style::words}})
      .print(
          totals_by_line(forms),
          [](const SourceLine& line) {
            return Cells{line.file, Index{line.line}, short_place(line)};
          },
          [&](const SourceLine& line) {
            return Cells{trace.source(line), excerpt(trace.source(line))};
          });
}

void show_calls(const std::vector<FormTotal>& forms, Printer& printer) {
  std::map<Call, Total> calls;
  for (const auto& [form, total] : forms) calls[Call(*form)] += total;
  TotalsTable(printer, "calls", "call path", {{"op", "instruction", Style::words}},
              {{"frames", ""}, {"", "call path", Style::words}})
      .print(
          calls, [](const Call& call) { return Cells{cell(call.name)}; },
          [](const Call& call) { return Cells{call.frames_json(), call.frames_text()}; });
}

void show_tensors(const std::vector<FormTotal>& forms, Printer& printer) {
  using Name = std::pair<std::string, Buffer>;
  std::map<Name, Total> totals;
  std::map<Name, std::array<Index, 2>> written_and_read;
  for (const auto& [form, total] : forms) {
    std::set<Name> names;
    for (std::size_t slot = 0; slot < kOperandSlots; ++slot) {
      const Form::Use& use = form->operands[slot];
      if (use.tensor == nullptr) continue;
      const Name name{use.tensor->name, use.tensor->buffer};
      written_and_read[name][slot == 0 ? 0 : 1] += use.bytes * total.count;
      if (names.insert(name).second) totals[name] += total;
    }
  }
  printer.begin_table("tensors", "By tensor, summed over cores",
                      {{"tensor", "tensor", Style::words},
                       {"buffer", ""},
                       {"", "buffer", Style::words},
                       {"count", "instructions"},
                       {"cycles", "cycles"},
                       {"written_bytes", "bytes written", Style::amount},
                       {"read_bytes", "bytes read", Style::amount},
                       {"hbm_read_bytes", "from HBM", Style::amount}});
  for (const auto& [name, total] : largest_first(totals, &Total::cycles)) {
    const auto [written, read] = written_and_read[name];
    printer.row({name.first, cell(key_of(name.second)), cell(name_of(name.second)), total.count,
                 total.cycles(), written, read,
                 name.second == Buffer::GM ? total.memory.hbm_read_bytes : 0});
  }
  printer.end_table();
}

/// Issuing counts as the scalar pipe's own work here, as it does in the report.
void show_pipes(const std::vector<FormTotal>& forms, Printer& printer) {
  std::map<Pipe, Total> pipes;
  for (auto [form, total] : forms) {
    pipes[Pipe::S].busy += std::exchange(total.issuing, 0);
    pipes[form->pipe] += total;
  }
  TotalsTable(printer, "pipes", "pipe", {{"pipe", ""}, {"", "pipe", Style::words}})
      .print(pipes, [](Pipe pipe) { return Cells{cell(key_of(pipe)), cell(name_of(pipe))}; });
}

void show_paths(const std::vector<FormTotal>& forms, Printer& printer) {
  std::map<Path, Total> paths;
  for (const auto& [form, total] : forms) {
    if (form->path) paths[*form->path] += total;
  }
  TotalsTable(printer, "paths", "path", {{"path", "path", Style::words}},
              {{"bytes_per_cycle", "B/cycle"}})
      .print(
          paths, [](Path path) { return Cells{key_of(path)}; },
          [&](Path path) { return Cells{fraction(paths[path].bytes, paths[path].busy)}; });
}

void show_ops(const std::vector<FormTotal>& forms, Printer& printer) {
  std::map<Op, Total> ops;
  for (const auto& [form, total] : forms) ops[form->op] += total;
  TotalsTable(printer, "instructions", "instruction", {{"op", "instruction", Style::words}})
      .print(ops, [](Op op) { return Cells{cell(name_of(op))}; });
}

void show_cores(const Trace& trace, const Filter& filter, Printer& printer) {
  std::map<CoreId, Total> cores;
  std::map<CoreId, Index> ends;
  trace.for_each(filter, [&](const Instruction& instruction) {
    const CoreId core = instruction.block->core;
    cores[core] += Total::of(instruction);
    ends[core] = std::max(ends[core], instruction.row.end);
  });
  TotalsTable(printer, "cores", "core", {{"core", "core", Style::words}}, {{"end", "last end"}})
      .print(
          cores, [](CoreId core) { return Cells{to_string(core)}; },
          [&](CoreId core) { return Cells{ends[core]}; });
}

}  // namespace

void show_lines_and_calls(const Trace& trace, Printer& printer) {
  const std::vector<FormTotal> forms = totals_by_form(trace);
  show_lines(trace, forms, printer);
  const auto through_helper = [](const FormTotal& each) {
    return !each.form->location->calls.empty();
  };
  if (printer.is_json() || std::ranges::any_of(forms, through_helper)) show_calls(forms, printer);
}

Grouping parse_grouping(std::string_view name) {
  const auto* found = std::ranges::find(kGroupings, lower_case(name));
  if (found != kGroupings.end()) return static_cast<Grouping>(found - kGroupings.begin());
  throw RequestError(
      unknown_name_message("grouping", name, {kGroupings.begin(), kGroupings.end()}));
}

void show_totals(const Trace& trace, const Filter& filter, Grouping by, Printer& printer) {
  const auto forms = [&] { return totals_by_form(trace, filter); };
  switch (by) {
    case Grouping::line:
      return show_lines(trace, forms(), printer);
    case Grouping::call:
      return show_calls(forms(), printer);
    case Grouping::instruction:
      return show_ops(forms(), printer);
    case Grouping::tensor:
      return show_tensors(forms(), printer);
    case Grouping::path:
      return show_paths(forms(), printer);
    case Grouping::pipe:
      return show_pipes(forms(), printer);
    case Grouping::core:
      return show_cores(trace, filter, printer);
  }
}

}  // namespace tiksim::trace
